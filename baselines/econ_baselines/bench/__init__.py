"""The measurements behind `econ bench`. Each compares workloads that take turns in one run."""
