# @package _global_
defaults:
  - override /generator: common_driver
  - override /estimators: [ssbma, sseh, spice, arx]

runs: 20
