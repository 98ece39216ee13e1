# Hidden signals drive many nodes.
defaults: [feedback, _self_]

_target_: generators.CommonDriverNetwork
n_hidden: 2
driven_share: 0.75
