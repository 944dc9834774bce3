# @package ddm
# Population training. docs/population.md and docs/ddm.md say which values the appendix states.
run:  # swimmer is another, and scale=mujoco has more
  [lake_4x4, lake_5x5, lake_8x8, lake_restarts, lake_open, point, point_maze, cheetah, hopper_reduced]
ablations: [lake_4x4_trained, lake_8x8_penalty, point_maze_no_copies]  # lake_5x5_trained is another
most_seeds: 3  # the first so many of `seeds`
test_seeds: [0, 1, 2, 3, 4, 5, 6, 7]  # for a task's `tested` methods
# For the control and tvs on lake_restarts.
route_seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
size: 5
beta: 0.5
entropy_bonus: {dqn: 0.003, ppo: 0.05}  # of the method `entropy`, where a task does not tune it
evaluation_episodes: 8
periods: {dqn: 5, ppo: 1, td3: 10}  # iterations between the choices of DvD and P3S
theorem: {layout: '${ddm.tasks.lake_4x4.layout}', gamma: '${ddm.dqn.gamma}', sizes: [2, 3]}

# The groups dqn, ppo, td3 and encoder have the keys and defaults of the library's DQN, PPO, TD3 and
# Encoder. `snakemake config` prints them.
encoder: {tokens: 16}

# In a task, `changes` replaces some of those groups' values. `tuned` gives a method a `strength`,
# which multiplies its weight, or an `entropy` bonus. It is the best of that method's `trials`.
tasks:
  lake_4x4: &lake
    env: lake
    layout: SFFF FHFH FFFH HFFG
    episodes: 4000
    methods:
      dqn: [independent, ddm, autoencoder, behaviour, covariance]
    tested: [independent, ddm, autoencoder, behaviour, covariance]
    sizes: [3, 7, 9]  # more population sizes: for covariance, or for ddm in a task without it
    tuned: &lake_tuned  # by the trials on lake_8x8
      ddm: {strength: 0.25}
      covariance: {strength: 0.25}
      autoencoder: {strength: 0.25}
      behaviour: {strength: 0.25}
    changes:
      encoder: {tokens: 8}
  lake_5x5:
    <<: *lake
    layout: &layout_5x5 SFFFH FHHFH FHHFH FFFFF HHHFG
    changes:
      encoder: {tokens: 10}
  lake_8x8:
    <<: *lake
    layout: &layout_8x8 SFFFFFFF FHFHHHHF FHFFHHHF FHHFHHHF FHHFFHHF FHHHFHHF FHHHFHHF FFFFFFFG
    methods:
      dqn: [independent, entropy, ddm, autoencoder, behaviour, covariance, tvs, dvd, p3s, qd]
      ppo: []  # it never reaches this goal
    tested: [independent, entropy, ddm, autoencoder, behaviour, covariance, tvs, dvd, p3s, qd]
    changes: {}
    trial_seeds: [100, 101, 102, 103]
    trials:
      entropy: [{entropy: 0.001}, {entropy: 0.003}, {entropy: 0.01}]
      ddm: &ablated [{strength: 0.25}, {strength: 1}, {strength: 1.5}]
      covariance: *ablated
      autoencoder: *ablated
      behaviour: *ablated
      tvs: &near [{strength: 1}, {strength: 1.5}, {strength: 2}]
      qd: *near
      dvd: &wide [{strength: 0.25}, {strength: 1}, {strength: 4}]
      p3s: *wide
    tuned: {<<: *lake_tuned, entropy: {entropy: 0.003}, dvd: {strength: 0.25}}
  lake_restarts:  # under both methods, a learner that keeps failing starts afresh
    env: lake
    layout: *layout_8x8
    episodes: 4000
    patience: 200
    methods:
      dqn: [independent, tvs]
  # The 8x8 lake, with holes moved at random until a random walk reaches the goal once in 300 tries.
  lake_open:
    env: lake
    layout: SFFFFFFF FFFFFFFF HFFFFFFF HHHHFFFF HHHHFHFF HHHHFHFF HHHHHHFF HHHHHHHG
    episodes: 4000
    methods:
      ppo: [independent, dvd, p3s, qd]
    changes:
      ppo: {batch_size: 256, gamma: 0.9, learning_rate: 3.0e-3, epochs: 4}
  lake_4x4_trained: &trained  # five times as many steps of the pseudo task
    <<: *lake
    methods: {dqn: [ddm]}
    tested: []
    sizes: []
    changes:
      encoder: {tokens: 8, period: 1}
  lake_5x5_trained:
    <<: *trained
    layout: *layout_5x5
    changes:
      encoder: {tokens: 10, period: 1}
  lake_8x8_penalty:
    env: lake
    layout: *layout_8x8
    episodes: 4000
    options: {hole_reward: -1}
    methods: {dqn: [independent, ddm]}
  point:
    env: point
    steps: 40960
    dims: [0, 1]
    delays: [10]  # the reward is paid every so many steps
    methods:
      ppo: [independent, entropy, ddm, tvs, dvd, p3s, qd]
    tested: [independent, entropy, ddm, tvs, dvd, p3s, qd]
    changes:
      ppo: {envs: 41}
      encoder: &point_encoder {dim: 30, heads: 4, depth: 4, tokens: 16, period: 1, batch: 16}
  point_maze: &maze  # that of the TVS paper's experiments
    env: point_maze
    steps: 40000
    size: 8
    dims: [0, 1]
    methods:
      ppo: [independent, entropy, ddm, tvs, dvd, qd]
    tested: [independent, entropy, ddm, tvs, dvd, qd]
    changes:
      ppo: {batch_size: 512, envs: 8, hidden: 32, gae_lambda: 0.95, gamma: 0.98, learning_rate: 2.0e-3, epochs: 4}
      encoder: *point_encoder
    trial_seeds: [100, 101, 102]
    trials:
      entropy: [{entropy: 0.03}, {entropy: 0.1}, {entropy: 0.3}]
      ddm: &maze_trials [{strength: 1, entropy: 0.1}, {strength: 1.5, entropy: 0.1}, {strength: 3, entropy: 0.1}]
      tvs: *maze_trials
      qd: *maze_trials
      dvd: [{strength: 0.25, entropy: 0.1}, {strength: 1, entropy: 0.1}, {strength: 4, entropy: 0.1}]
    tuned:
      entropy: {entropy: 0.1}
      ddm: &maze_tuned {strength: 1.5, entropy: 0.1}
      tvs: *maze_tuned
      qd: *maze_tuned
      dvd: {strength: 1, entropy: 0.1}
  point_maze_no_copies:
    <<: *maze
    methods: {ppo: [tvs]}
    tvs: {copy_period: null}
  swimmer:
    env: swimmer
    options: {frame_skip: 20, max_episode_steps: 60}  # an action lasts 0.2 s
    steps: 18000
    size: 4
    dims: [1, 2]  # the two joints
    distance: auto
    tvs: &gaits {credit: state, keep: 0.95}
    methods:
      ppo: [independent, entropy, tvs]
    tested: [independent, entropy, tvs]
    changes:
      ppo: {batch_size: 480, envs: 8, minibatch_size: 120, gamma: 0.99, gae_lambda: 0.95, learning_rate: 3.0e-3}
  cheetah:
    env: cheetah
    options: {pace: 1.0, steps: 100}  # metres a second, and an episode of 5 s
    steps: 80000
    size: 4
    dims: [0, 1, 2, 3, 4, 5, 6, 7]  # the height, the pitch and the six joints
    distance: auto
    tvs: *gaits
    methods:
      ppo: [independent, tvs]
    tested: [independent, tvs]
    changes:
      ppo: {batch_size: 800, envs: 8, minibatch_size: 200, gamma: 0.95, gae_lambda: 0.9, learning_rate: 1.0e-3, epochs: 5, deviation: 0.5}
  hopper_reduced:  # a fortieth of the steps of `hopper`, with fewer and smaller learners
    env: Hopper-v5
    steps: 25000
    size: 3
    distance: auto
    methods:
      td3: [independent, ddm]
    tested: [independent, ddm]
    most_test_seeds: 5
    changes:
      td3: {batch_size: 128, hidden: 64, learning_rate: 1.0e-3, random_steps: 2000}
      encoder: &hopper_encoder {dim: 40, heads: 4, depth: 4, tokens: 64, period: 1}
  hopper: &mujoco
    env: Hopper-v5
    steps: 1000000
    delays: [1, 20]
    distance: auto
    methods:
      td3: [independent, ddm, tvs, dvd, p3s, qd]
    changes:
      td3: {batch_size: 128}
      encoder: *hopper_encoder
  half_cheetah:
    <<: *mujoco
    env: HalfCheetah-v5
    changes:
      encoder: {dim: 85, tokens: 64, period: 1}
  humanoid:
    <<: *mujoco
    env: Humanoid-v5
    state_width: 348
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
