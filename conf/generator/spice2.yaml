# Rational modules.
defaults: [spice1, _self_]

modules: rational
