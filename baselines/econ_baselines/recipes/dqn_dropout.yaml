learner: dqn_dropout
