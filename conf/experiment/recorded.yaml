# @package _global_
defaults:
  - override /generator: recorded
  - override /estimators: [ssbma, sseh, spice, arx]

runs: 1
n_samples: null
