sensor_noise:
  _target_: generators.faults.SensorNoise
  severity: ${severity}
