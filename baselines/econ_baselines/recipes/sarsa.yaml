learner: sarsa
