sseh:
  _target_: estimators.SSEH
  lags: ${settings.spline_lags}
  start: ${settings.sseh_start}
  screen: ${settings.screen}
