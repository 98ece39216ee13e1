_target_: probe.Numbered
n_samples: ${n_samples}
