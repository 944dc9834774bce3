# @package _global_
# Runs every rule quickly. The numbers mean nothing.
seeds: [0]
grid:
  rollouts: 32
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
quasimetric:
  steps: 150
  ablation_steps: 30
  episodes: 16
  random_steps: 80
approximations:
  episodes: 8
table1:
  episodes: 8
