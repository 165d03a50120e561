"""The benchmark's tasks. `econ_baselines.score` evaluates a policy on one."""
