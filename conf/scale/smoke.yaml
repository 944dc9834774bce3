# @package _global_
# Runs every rule quickly. The numbers mean nothing.
seeds: [0]
grid:
  rollouts: 32
layouts:
  mazes: 1
  episodes: 16
metric:
  calibration_walks: 100
point_maze:
  layout: |
    #####
    #.G.#
    #.#.#
    #.S.#
    #####
  gate_rows: [2]
  routes: [[1], [3]]
  rollouts: 16
  attempts_per_rollout: 8
  survey_episodes: 16
ppo:
  steps: 60000
  entropy_sweep: [0.0]
  candidates: 0
  clipped_sweep: [0.0]
quasimetric:
  steps: 150
  ablation_steps: 30
  episodes: 16
  random_steps: 80
approximations:
  episodes: 8
table1:
  episodes: 8
ddm:
  run: [lake_8x8, lake_restarts, point_maze, cheetah, hopper]
  ablations: [lake_8x8]
  route_seeds: [0]
  test_seeds: [0]
  size: 2
  evaluation_episodes: 2
  encoder: {dim: 8, heads: 1, depth: 1}
  td3: {random_steps: 50, hidden: 16}
  tasks:
    lake_8x8:
      layout: SFF FHF FFG
      episodes: 100
      sizes: []
      methods: {dqn: [independent, ddm], ppo: []}
      trial_seeds: []
    lake_restarts: {layout: SFF FHF FFG, episodes: 100, patience: 20, methods: {dqn: [independent, tvs]}}
    cheetah: {steps: 800, size: 2, options: {steps: 20}, methods: {ppo: [independent, tvs]}}
    point_maze: {steps: 1000, size: 2, methods: {ppo: [tvs]}, trial_seeds: [100]}
    hopper: {steps: 100, delays: [20], methods: {td3: [ddm]}}
study:
  steps: 200
  checkpoints: 2
  episodes: 4
