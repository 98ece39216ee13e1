var_lingam:
  _target_: estimators.peers.VARLiNGAM
  lags: ${settings.peer_lags}
