record_levels:
  _target_: generators.faults.RecordLevels
  severity: ${severity}
  records: 8
