# @package _global_
defaults:
  - mc1
  - override /generator: mc3

settings:
  sseh_start: forward
