# Hidden signals drive many nodes.
defaults: [feedback, _self_]

_target_: generators.CommonDriverNetwork
n_hidden: 2
driven_share: 0.75
min_loading: 0.5
max_loading: 1.0
max_hidden_delay: 2
min_hidden_pole: 0.5
max_hidden_pole: 0.9
