a:
  _target_: probe.Probe
  name: a
  scale: 1.0
