held:
  _target_: generators.faults.SlowSensors
  severity: ${severity}
  between: held
