"""The run layer, shared by every learner."""
