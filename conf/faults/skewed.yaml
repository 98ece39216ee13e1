skewed:
  _target_: generators.faults.Skew
  severity: ${severity}
