shocks:
  _target_: generators.faults.Shocks
  severity: ${severity}
