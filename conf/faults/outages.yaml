outages:
  _target_: generators.faults.Outages
  severity: ${severity}
