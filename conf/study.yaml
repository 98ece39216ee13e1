defaults:
  - study_schema
  - _self_
  - generator: mc1
  - estimators: [glar, ssglar, sseh, sseh_suboptimal, pem_oracle, pem_bic, pem_val, pem_bic_or2, pem_val_or2]
  - faults: []
  - experiment: null

name: null            # the experiment's, or else the generator's
runs: 300
seed: 0               # run i's data depend on this and on i alone
n_samples: 500        # to fit; a list gives several sizes in one study
severity: 1.0         # of the faults chosen, as in 'faults=[cycle,missing]'; 0 is none
horizons: 20          # COD_k is scored for k = 1 to this
unknowns: []          # [J, K] draws the sizes as N / JK

settings:             # what an experiment tells whichever estimators are chosen; null is their own default
  spline_lags: null
  highest_order: null
  screen: false
  sseh_start: forward
  spice_lags: null
  spice_threshold: null
  peer_lags: null

output: null          # outputs/NAME
store: .sparse-netid  # finished tasks, from which a study resumes
jobs: null            # workers; all cores
time_limit: null      # seconds for one task
backend: local        # or dask
address: null         # of a Dask scheduler; without one, backend=dask starts a local cluster

hydra:
  job:
    chdir: false
