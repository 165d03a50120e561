"""Scripted policies for every role, as yardsticks. They see the whole world, and learn nothing."""
