# @package _global_
# Target ddm on the MuJoCo tasks for a few updates each. The numbers mean nothing.
seeds: [0]
ddm:
  run: [hopper, half_cheetah, humanoid]
  size: 2
  evaluation_episodes: 1
  td3: {random_steps: 950}
  tasks:
    hopper: &short
      steps: 1000
      methods:
        td3: [ddm]
    half_cheetah: *short
    humanoid: *short
