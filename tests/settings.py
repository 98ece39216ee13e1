"""Generators' settings that several tests use."""

FEEDBACK = {  # the experiment of that name
    "presample": 0,
    "n_nodes": 16,
    "density": 0.1333,
    "modules": "rational",
    "pole_radius": 0.9,
    "min_gain": 0.3,
    "max_gain": 0.8,
    "min_variance": 0.25,
    "noise_order": 2,
    "max_radius": 0.98,
    "scale_from": 17,
}
