mean:
  _target_: trivial.Mean
  work: 0
