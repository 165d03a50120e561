"""Stock SAC as the planner of the one-step economy."""
