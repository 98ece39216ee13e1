rounding:
  _target_: generators.faults.Rounding
  severity: ${severity}
