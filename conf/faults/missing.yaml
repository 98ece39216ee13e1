missing:
  _target_: generators.faults.Missing
  severity: ${severity}
