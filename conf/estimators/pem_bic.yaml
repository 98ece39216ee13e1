pem_bic:
  _target_: estimators.PEM
  criterion: bic
  lags: ${settings.highest_order}
  orders: null
  patience: null  # every order: at times BIC takes a far, nearly interpolating one, as in the paper
  steps: 20
  tolerance: 1.0e-4
  screen: ${settings.screen}
