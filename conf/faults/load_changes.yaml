load_changes:
  _target_: generators.faults.Steps
  severity: ${severity}
  count: 4
  enters: network
