shared_noise:
  _target_: generators.faults.HiddenDrivers
  severity: ${severity}
  count: 2
  max_pole: 0.0
  max_delay: 0
