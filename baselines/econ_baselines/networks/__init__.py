"""Neural networks, and the learner and the policy that run one for each group of agents."""
