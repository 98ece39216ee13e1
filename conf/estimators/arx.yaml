arx:
  _target_: estimators.ARX
  lags: null
  screen: ${settings.screen}
