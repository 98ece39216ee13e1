# @package _global_
defaults:
  - override /generator: dead_time
  - override /estimators: [ssbma, sseh, glar, spice, arx]

runs: 100
settings:
  peer_lags: 20  # their defaults are too short to see the longest dead time
