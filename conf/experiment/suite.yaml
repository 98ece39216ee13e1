# @package _global_
defaults:
  - override /generator: suite
  - override /estimators: [ssbma, sseh, spice]

runs: 1000  # at most: each file of a data set is one run
n_samples: null
settings:
  screen: true  # as in the library; the simulated studies run the methods as published
