# @package _global_
defaults:
  - override /generator: mc1

settings:
  spline_lags: 40
  highest_order: 30
  sseh_start: backward
