# @package _global_
defaults:
  - override /generator: spice1
  - override /estimators: [spice]

runs: 50
n_samples: [12, 24, 48, 96, 192, 384, 768]
horizons: 1
unknowns: ["${generator.n_nodes}", "${generator.n_taps}"]
settings:
  spice_lags: ${generator.n_taps}
  spice_threshold: 0.1
