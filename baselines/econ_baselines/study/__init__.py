"""The tax study: regimes compared with workers who are near an equilibrium under each."""

MAX_SEEDS = 1000
# For each regime that is tuned: its search's name in jobs and results, and the setting that it varies.
_SEARCHES = {
    "flat": ("flat", "rate"),
    "saez_tuned": ("saez", "elasticity"),
    "planner": ("schedule", "scale"),
    "planner_network": ("network", "lr"),
}
