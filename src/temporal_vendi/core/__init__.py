"""What every part uses: episodes, checks, limits, threads, seeds and files."""
