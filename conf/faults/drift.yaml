drift:
  _target_: generators.faults.Drift
  severity: ${severity}
