deadband:
  _target_: generators.faults.Deadband
  severity: ${severity}
