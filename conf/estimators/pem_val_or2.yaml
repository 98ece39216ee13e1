pem_val_or2:
  _target_: estimators.OraclePEM
  criterion: validation
  lags: ${settings.highest_order}
  orders: null
  patience: 6
  steps: 20
  tolerance: 1.0e-4
