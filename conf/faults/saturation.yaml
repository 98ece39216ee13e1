saturation:
  _target_: generators.faults.Saturation
  severity: ${severity}
