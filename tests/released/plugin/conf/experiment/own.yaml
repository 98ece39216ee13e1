# @package _global_
defaults:
  - override /generator: control_system
  - override /estimators: [mine, ssbma]

runs: 20
generator:
  noise_variance: 0.01
  system:
    _target_: control.tf
    _args_: [[0.5], [1.0, -0.9], 1.0]
