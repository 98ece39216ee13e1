# A folder of data sets whose graphs are known.
_target_: generators.Suite
path: ???
data: data
truth: truth
truth_rows: targets
edges_count_from: null
test_fraction: 0.0
read: {}
