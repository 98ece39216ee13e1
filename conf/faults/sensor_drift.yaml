sensor_drift:
  _target_: generators.faults.Drift
  severity: ${severity}
  shared: false
