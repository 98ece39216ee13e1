# A network that good estimators get right from a clean log, so that what goes wrong is the doing of a fault.
defaults: [feedback, _self_]

n_nodes: 10
density: 0.1667
max_order: 3
pole_radius: 0.8
