steps: 600000  # physics steps
action_repeat: 10
episode_steps: 600
envs: 16
n_steps: 64
batch_size: 256
n_epochs: 5
learning_rate: 1.0e-3
gamma: 0.98
entropy_sweep: [0.0, 0.01, 0.1, 1.0]  # the first is the low-diversity agent
specialist_entropy: 0.03
specialist_tries: 6  # a specialist that misses its route is trained again from another seed
lane_penalty: 15
