pcmci:
  _target_: estimators.peers.PCMCI
  lags: null
