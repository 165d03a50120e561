"""The solver of the one-step economy. Import its public names from `one_step_economy_v0`."""
