pem_val:
  _target_: estimators.PEM
  criterion: validation
  lags: ${settings.highest_order}
  orders: null
  patience: 6
  steps: 20
  tolerance: 1.0e-4
  screen: ${settings.screen}
