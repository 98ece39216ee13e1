"""A fitted network on new data: filling gaps, learning levels, forecasting and simulating."""
