pcmci_plus:
  _target_: estimators.peers.PCMCIPlus
  lags: ${settings.peer_lags}
