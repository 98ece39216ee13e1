volatility:
  _target_: generators.faults.Volatility
  severity: ${severity}
  pattern: null
