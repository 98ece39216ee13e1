# @package _global_
defaults:
  - spice1
  - override /generator: spice2
