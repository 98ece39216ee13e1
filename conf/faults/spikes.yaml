spikes:
  _target_: generators.faults.Spikes
  severity: ${severity}
