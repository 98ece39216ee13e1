# @package _global_
defaults:
  - override /generator: plant
  - override /estimators: [ssbma, sseh, ssglar, glar, spice]

runs: 5
n_samples: 1500
horizons: 1

hydra:
  sweeper:
    params:
      faults: >-
        cycle, weather, working_week, trend, drift, sensor_drift, steps, load_changes, record_levels,
        hidden, shared_noise, volatility, shocks, sensor_noise, skewed, rounding, saturation, deadband,
        slow, held, interpolated, stuck, spikes, error_code, dropouts, missing, outages, part_time,
        [cycle,missing], [trend,steps,spikes], [weather,hidden,outages], [cycle,trend,volatility,spikes,missing]
      severity: 0, 0.5, 1, 2, 4
