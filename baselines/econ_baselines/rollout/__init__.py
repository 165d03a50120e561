"""The collector, and all else that learners in a batch of worlds share: curricula and partners."""
