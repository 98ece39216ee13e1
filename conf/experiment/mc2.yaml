# @package _global_
defaults:
  - mc1
  - override /generator: mc2
