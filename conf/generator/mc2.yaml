# Band-limited inputs, with a wider band in the test record.
defaults: [mc1, _self_]

band: 0.8
test_band: 0.9
