# @package _global_
defaults:
  - override /generator: numbered
  - override /estimators: [a, b]

runs: 6
n_samples: 30
horizons: 1
output: out
