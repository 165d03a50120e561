"""The commands of `econ`, one a file. Each imports the extras that it needs only when it runs."""
