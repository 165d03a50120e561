"""Training, evaluation and the `econ` command."""
