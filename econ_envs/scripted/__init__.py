"""Scripted baseline policies for every role. They see the whole world, and do not learn."""
