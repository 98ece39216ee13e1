# A larger rational network, with loops and coloured noise. It is redrawn until stable, not scaled.
defaults: [spice2, _self_]

presample: 0
n_nodes: 16
density: 0.1333
pole_radius: 0.9
min_gain: 0.3
max_gain: 0.8
min_variance: 0.25
noise_order: 2
max_radius: 0.98
scale_from: 17
