glar:
  _target_: estimators.GLAR
  lags: ${settings.highest_order}
  criterion: validation
  screen: ${settings.screen}
