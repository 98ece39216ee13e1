ssbma:
  _target_: estimators.SSBMA
  lags: null
