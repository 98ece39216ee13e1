pem_bic:
  _target_: estimators.PEM
  criterion: bic
  lags: ${settings.highest_order}
  orders: null
  patience: 6
  steps: 20
  tolerance: 1.0e-4
