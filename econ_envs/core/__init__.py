"""The engine: it knows no good, landmark, role or component by name."""
