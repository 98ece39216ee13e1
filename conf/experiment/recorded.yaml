# @package _global_
defaults:
  - override /generator: recorded
  - override /estimators: [ssbma, sseh, spice, arx]

runs: 1
n_samples: null
settings:
  screen: true  # as in the library; the simulated studies run the methods as published
