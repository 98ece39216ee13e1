hidden:
  _target_: generators.faults.HiddenDrivers
  severity: ${severity}
  count: 2
