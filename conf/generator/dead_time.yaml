# Each input acts after a delay.
defaults: [mc1, _self_]

max_dead_time: 15
