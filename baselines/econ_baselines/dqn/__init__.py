"""Masked DQN that explores by dropout."""
