weather:
  _target_: generators.faults.Cycle
  severity: ${severity}
  period: 24
  variation: 0.4
