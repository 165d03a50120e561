# `econ compare long` gives the main table of docs/results.md.
seeds: [10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
n_spread_seeds: 2
built_in: [free_market, us_federal, saez, saez_tuned, flat, planner, planner_network]
