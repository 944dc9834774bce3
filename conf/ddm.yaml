# @package ddm
# Population training. docs/population.md says which values the appendix states.
run: [lake_4x4, lake_5x5, lake_8x8, point, point_maze]  # scale=mujoco runs the other three
most_seeds: 3  # the first so many of `seeds`
route_seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]  # for independent, ddm and tvs on lake_8x8
size: 5
beta: 0.5
evaluation_episodes: 8
periods: {dqn: 5, ppo: 1, td3: 10}  # iterations between the choices of DvD and P3S

# The groups dqn, ppo, td3 and encoder have the keys and defaults of the library's DQN, PPO, TD3 and
# Encoder. `snakemake config` prints them.
encoder: {tokens: 16}

# In a task, `changes` replaces some of those groups' values.
tasks:
  lake_4x4: &lake
    env: lake
    layout: SFFF FHFH FFFH HFFG
    episodes: 4000
    methods:
      dqn: [independent, ddm, autoencoder, behaviour]
    sizes: [3, 7, 9]  # more population sizes, for ddm
    changes:
      encoder: {tokens: 8}
  lake_5x5:
    <<: *lake
    layout: SFFFH FHHFH FHHFH FFFFF HHHFG
    changes:
      encoder: {tokens: 10}
  lake_8x8:
    <<: *lake
    layout: SFFFFFFF FHFHHHHF FHFFHHHF FHHFHHHF FHHFFHHF FHHHFHHF FHHHFHHF FFFFFFFG
    methods:
      dqn: [independent, ddm, autoencoder, behaviour, tvs, dvd, p3s, qd]
      ppo: [independent, dvd, p3s, qd]
    changes: {}
  point:
    env: point
    steps: 102400
    dims: [0, 1]
    delays: [1, 10]  # the reward is paid every so many steps
    methods:
      ppo: [independent, ddm, tvs, dvd, p3s, qd]
    changes:
      ppo: {envs: 41}
      encoder: {dim: 30, heads: 4, depth: 4, tokens: 16, period: 1, batch: 16}
  point_maze:  # the maze and the learner of the TVS paper's experiments
    env: point_maze
    steps: 40000
    size: 8
    dims: [0, 1]
    methods:
      ppo: [independent, tvs]
    changes:
      ppo: {batch_size: 1024, gae_lambda: 0.95, gamma: 0.98, learning_rate: 1.0e-3, epochs: 5}
  hopper: &mujoco
    env: Hopper-v5
    steps: 1000000
    delays: [1, 20]
    methods:
      td3: [independent, ddm, tvs, dvd, p3s, qd]
    changes:
      td3: {batch_size: 128}
      encoder: {dim: 40, heads: 4, depth: 4, tokens: 64, period: 1}
  half_cheetah:
    <<: *mujoco
    env: HalfCheetah-v5
    changes:
      encoder: {dim: 85, tokens: 64, period: 1}
  humanoid:
    <<: *mujoco
    env: Humanoid-v5
    changes:
      encoder: {dim: 120, tokens: 64, period: 1}

paper:  # it feeds only the claims and the marks on figures
  table3:
    lake_4x4: {ddm: 2175, autoencoder: 1257, behaviour: 848}
    lake_5x5: {ddm: 1895, autoencoder: 808, behaviour: 653}
    lake_8x8: {ddm: 1040, autoencoder: 688, behaviour: 301}
  table4:
    lake_4x4: {m3: 2243, m5: 2175, m7: 2120, m9: 2092}
    lake_5x5: {m3: 1812, m5: 1895, m7: 1862, m9: 1809}
    lake_8x8: {m3: 1021, m5: 1040, m7: 1012, m9: 995}
  fig5:  # the fewest and the most routes
    dqn: {ddm: [3, 3], dvd: [2, 2], p3s: [1, 1], qd: [1, 1]}
    ppo: {dvd: [1, 2], p3s: [1, 2], qd: [1, 2]}
