steps: 600000  # physics steps
action_repeat: 10
episode_steps: 600
envs: 32
n_steps: 32
batch_size: 256
n_epochs: 5
learning_rate: 1.0e-3
gamma: 0.98
squash: true  # by tanh; false clips the actions, as stable-baselines3 does
entropy_sweep: [0.0, 0.1, 0.2, 0.3]  # the first is the low-diversity agent
candidates: 4  # more agents at the last coefficient; the high-diversity set mixes two of them all
clipped_sweep: [0.0, 0.3, 1.0]  # for agents whose actions are clipped
specialist_entropy: 0.03
specialist_tries: 6  # a specialist that misses its route is trained again from another seed
lane_penalty: 15
