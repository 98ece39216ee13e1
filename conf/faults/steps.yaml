steps:
  _target_: generators.faults.Steps
  severity: ${severity}
  count: 4
