# `econ compare variation --set KEY=VALUE` gives one of the variations in docs/results.md.
seeds: [10, 11, 12]
n_tuning_seeds: 2
n_spread_seeds: 0
built_in: [free_market, us_federal, saez, saez_tuned, planner, planner_network]
