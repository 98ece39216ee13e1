# @package _global_
defaults:
  - override /generator: heavy_tails
  - override /estimators: [ssbma, sseh, glar, spice, arx]

runs: 100
