working_week:
  _target_: generators.faults.Cycle
  severity: ${severity}
  period: 24
  weekend: 0.7
