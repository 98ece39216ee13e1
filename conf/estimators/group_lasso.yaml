group_lasso:
  _target_: estimators.peers.GroupLasso
  lags: ${settings.peer_lags}
