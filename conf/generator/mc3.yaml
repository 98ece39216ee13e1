# Correlated inputs to fit, white ones to test.
defaults: [mc1, _self_]

step_variance: 0.04
