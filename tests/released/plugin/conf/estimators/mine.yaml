mine:
  _target_: mine.LastValues
  penalty: 1.0
