# @package _global_
# A python-control system as the truth. Its second input has no effect.
defaults:
  - override /generator: control_system
  - override /estimators: [ridge, arx]

runs: 20
generator:
  noise_variance: 0.01
  system:
    _target_: control.ss
    _args_: [[[0.9]], [[0.5, 0.0]], [[1.0]], [[0.0, 0.0]], 1.0]
