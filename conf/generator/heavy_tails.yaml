# Student's t innovations.
defaults: [mc1, _self_]

degrees_of_freedom: 3.0
