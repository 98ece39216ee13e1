ridge:
  _target_: ridge.Ridge
  lags: 10
  penalty: 1.0
