"""The scenarios: typed settings that describe an economy, and the registry of their names."""
