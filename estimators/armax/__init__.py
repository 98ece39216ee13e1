"""One ARMAX model of given order, by the prediction-error method."""
