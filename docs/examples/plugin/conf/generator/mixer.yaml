_target_: mixer.Mixer
n_samples: ${n_samples}
n_inputs: 5
noise: 0.3
