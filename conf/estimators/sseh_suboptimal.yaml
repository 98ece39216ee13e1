sseh_suboptimal:
  _target_: estimators.SuboptimalSSEH
  lags: ${settings.spline_lags}
  start: ${settings.sseh_start}
  screen: ${settings.screen}
