spice:
  _target_: estimators.SPICE
  lags: ${settings.spice_lags}
  threshold: ${settings.spice_threshold}
  level: 0.05
