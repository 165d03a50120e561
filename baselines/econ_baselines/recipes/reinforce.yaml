learner: reinforce
