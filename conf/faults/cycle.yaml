cycle:
  _target_: generators.faults.Cycle
  severity: ${severity}
  period: null
  shape: null
