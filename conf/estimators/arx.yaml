arx:
  _target_: estimators.ARX
  lags: null
