# @package _global_
defaults:
  - override /generator: mixer
  - override /estimators: [ridge, arx]

runs: 20
n_samples: 200
