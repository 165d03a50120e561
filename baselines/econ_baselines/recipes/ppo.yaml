learner: ppo
