# A user's own files, split in time.
_target_: generators.Recorded
path: ???
target: null
inputs: []
edges: null
test_fraction: 0.3333333333333333
n_samples: ${n_samples}
read: {}
