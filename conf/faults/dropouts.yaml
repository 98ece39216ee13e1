dropouts:
  _target_: generators.faults.Dropouts
  severity: ${severity}
