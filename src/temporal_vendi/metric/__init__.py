"""From episodes to a score: calibration, timing, the spectrum and its approximations."""
