error_code:
  _target_: generators.faults.ErrorCode
  severity: ${severity}
  code: -999.0
