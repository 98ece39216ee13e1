# A larger rational network, with loops and coloured noise.
defaults: [spice2, _self_]

presample: 0
n_nodes: 16
density: 0.125
noise_order: 2
