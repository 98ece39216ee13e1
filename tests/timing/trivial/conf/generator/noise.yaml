_target_: trivial.Noise
n_samples: ${n_samples}
