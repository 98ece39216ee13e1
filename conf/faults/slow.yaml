slow:
  _target_: generators.faults.SlowSensors
  severity: ${severity}
  between: missing
