"""What every rule relies on: cache folders, running a stage, and publishing its files."""
