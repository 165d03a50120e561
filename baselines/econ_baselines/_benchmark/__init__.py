"""The benchmark: a policy's score on a task, and suites of learners, tasks and seeds."""
