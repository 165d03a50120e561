"""What is known exactly about the one-step economy. Its public face is `one_step_economy_v0`."""
