# An example: PPO on a lake with two equally short ways round a hole.
defaults:
  - default

env: FrozenLake-v1
env_kwargs:
  desc: [SFFF, FHHF, FHHF, FFFG]
  is_slippery: false
hyperparameters:
  n_steps: 64
  batch_size: 256
  learning_rate: 1.0e-3
  gamma: 0.9
envs: 16
steps: 20480
episodes: 64
repeats: 1  # the lake has one start
timing: ignore
