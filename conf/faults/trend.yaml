trend:
  _target_: generators.faults.Trend
  severity: ${severity}
  shape: null
