"""Hidden drivers and sensor noise, which only the errors of several equations together can show."""
