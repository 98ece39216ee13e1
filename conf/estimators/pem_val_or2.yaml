pem_val_or2:
  _target_: estimators.OraclePEM
  criterion: validation
  orders: null
  patience: 6
  steps: 20
  tolerance: 1.0e-4
