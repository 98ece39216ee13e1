ssglar:
  _target_: estimators.SSGLAR
  lags: ${settings.spline_lags}
  screen: ${settings.screen}
