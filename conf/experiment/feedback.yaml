# @package _global_
defaults:
  - override /generator: feedback
  - override /estimators: [ssbma, sseh, spice, arx]

runs: 20
