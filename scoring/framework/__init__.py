"""One scheduling cycle. The framework times and records; plugins only compute."""
