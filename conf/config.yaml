# Every file in maze/ is loaded too, as mazes.<file name>.
defaults:
  - metric: paper
  - point_maze: corridors
  - ppo: default
  - quasimetric: default
  - table1
  - paper
  - learner_defaults  # from the library's own declarations
  - ddm
  - study: default
  - _self_
  - scale: full

seeds: [0, 1, 2, 3]
ablation_seeds: 2  # the first so many, for the quasimetric's ablations and the times of Fig. 10

grid:
  temperature: 0.002  # of soft value iteration
  rollouts: 1024
  max_steps: 400

layouts:  # generated mazes, of which none is dropped
  mazes: 20  # of each of three families
  seed: 0
  episodes: 48  # of an agent, shared equally by its routes

approximations:  # Fig. 9
  episodes: 200
  resolutions: [0.05, 0.1, 0.2, 0.5, 1.0]
  bands: [0.15, 0.1, 0.05, 0.02]
  strides: [2, 4, 8, 16]
