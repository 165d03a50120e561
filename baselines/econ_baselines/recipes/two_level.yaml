learner: two_level
