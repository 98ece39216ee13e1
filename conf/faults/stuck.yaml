stuck:
  _target_: generators.faults.Stuck
  severity: ${severity}
