# @package _global_
# Target ddm on Hopper, HalfCheetah and Humanoid in full: 108 long jobs, for a cluster.
ddm:
  run: [hopper, half_cheetah, humanoid]
