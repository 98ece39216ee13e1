"""The maths of a network with its loops closed. It works on arrays, and `models` gives it a face."""
