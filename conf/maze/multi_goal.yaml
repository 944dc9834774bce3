title: Multi-goal
layout: |
  ###############
  #G.....#.....G#
  #.####.#.####.#
  #.####.#.####.#
  #.####.#.####.#
  #.####...####.#
  #.....#.#.....#
  #####..S..#####
  #.....#.#.....#
  #.####...####.#
  #.####.#.####.#
  #.####.#.####.#
  #.####.#.####.#
  #G.....#.....G#
  ###############
policies:
  free: {}
  one_goal: {avoid_cells: [[1, 13], [13, 1], [13, 13]]}
  two_goals: {avoid_cells: [[13, 1], [13, 13]]}
  three_goals: {avoid_cells: [[13, 13]]}
agents:
  goals_1: [one_goal]
  goals_2: [two_goals]
  goals_3: [three_goals]
  all: [free]
