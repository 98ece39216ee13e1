ssglar:
  _target_: estimators.SSGLAR
  lags: ${settings.spline_lags}
  screen: false  # as published
