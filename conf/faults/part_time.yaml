part_time:
  _target_: generators.faults.PartTime
  severity: ${severity}
