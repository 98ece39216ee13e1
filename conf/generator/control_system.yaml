# A user's own python-control system as the truth: give `system`, `noise` or both, each with a _target_.
_target_: generators.ControlSystem
n_samples: ${n_samples}
n_test: 1000
system: null
noise: null
noise_variance: 1.0
degrees_of_freedom: null
band: 1.0
test_band: 1.0
step_variance: null
