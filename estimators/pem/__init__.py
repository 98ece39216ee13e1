"""The prediction-error method on ARMAX models."""
