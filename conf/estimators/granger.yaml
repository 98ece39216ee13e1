granger:
  _target_: estimators.peers.Granger
  lags: null
