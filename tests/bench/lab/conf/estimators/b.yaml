b:
  _target_: probe.Probe
  name: b
  scale: 1.0
