pcmci:
  _target_: estimators.peers.PCMCI
  lags: ${settings.peer_lags}
