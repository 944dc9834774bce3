layout: |
  #########
  #...G...#
  #.......#
  #...#...#
  #...#...#
  #.#.#.#.#
  #...#...#
  #...#...#
  #...#...#
  #.#.#.#.#
  #...#...#
  #...#...#
  #.......#
  #...S...#
  #########
# A route is the column taken in each of these rows, in the order that they are met.
gate_rows: [9, 5]
routes: [[1, 1], [1, 3], [3, 1], [3, 3], [5, 5], [5, 7], [7, 5], [7, 7]]
goal_reward: 5000
max_steps: 300  # longer episodes are filtered out, as in the paper
rollouts: 1024  # kept for each of the low- and high-diversity sets
attempts_per_rollout: 2
survey_episodes: 256  # for each agent's route counts and success rate
split_rollouts: 512  # of each set, for the split of Fig. 5's scores
timed_rollouts: 4096  # for Fig. 10, or four times `rollouts` if that is fewer
resolution: 0.1
calibration_walks: 400  # at most; distances here are not whole, so their median does not jump
random_hold: 20  # steps that a calibration walk keeps each random action
