# @package _global_
defaults:
  - override /generator: dead_time
  - override /estimators: [ssbma, sseh, glar, spice, arx]

runs: 100
