# @package paper
# What the paper states. It feeds only the claims, the marks on figures and the "paper's σ" runs.
calibration:  # Appendix A.1
  small: {length: 16, median_distance: 2.8, sigma: 64.6}
  medium: {length: 24, median_distance: 3.82, sigma: 132.3}
  large: {length: 32, median_distance: 4.75, sigma: 219.3}
  multi_goal: {length: 12, median_distance: 3.5, sigma: 60.6}
  multi_key: {length: 57, median_distance: 3, sigma: 247}
  point_maze: {length: 217, median_distance: 65, sigma: 20349}
scores:  # by maze and agent; whole numbers above 1 are the paper's "approximately"
  small: {one_path: 1, left_paths: 1.67, two_paths: 1.99, all: 3.32}
  medium: {all: 3}
  large: {all: 3}
  multi_goal: {goals_1: 2, goals_2: 4, goals_3: 6, all: 7.6}
values:
  single_goal_score: 3
  eight_path_score: 8
  grid_stable_rollouts: 128
  coverage_rise_percent: 1
  grid_negative_eigenvalue: 1.0e-5
  small_jitter: 1.0e-3
  small_jitter_percent: 0.2
  large_jitter: 1.0e-1
  grid_large_jitter_percent: 21
  point_large_jitter_percent: 20
  point_negative_eigenvalue: 1.0e-16
  point_stable_rollouts: 256
  low_median_length: 218
  high_median_length: 265
  resolution: 0.1
  resolution_percent: 1
  harmless_band: 0.15
  seconds_for_stable_rollouts: 300
  table_seconds: 120
