steps: 15000
tolerance: 0.05
# The paper's recipe has the loss of QRL's own code for offline mazes. This horizon gives its
# softplus, which has an offset of 500 and a beta of 0.01.
qrl_tolerance: 0.25
qrl_horizon: 250
episodes: 600  # from the agents, and as many random ones
random_steps: 240
random_hold: 40
gpu: false  # true asks a cluster for a GPU; one that is present is used either way
ablation_steps: 15000  # for the paper's recipe, and for each single change to it
