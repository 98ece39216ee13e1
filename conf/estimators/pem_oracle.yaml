pem_oracle:
  _target_: estimators.OraclePEM
  criterion: test
  lags: ${settings.highest_order}
  orders: null
  patience: 6
  steps: 20
  tolerance: 1.0e-4
