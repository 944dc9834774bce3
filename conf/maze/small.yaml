title: Single-goal (small)
layout: |
  ###########
  #....G....#
  #.##.#.##.#
  #.##.#.##.#
  #....#....#
  #.#######.#
  #....#....#
  #.##.#.##.#
  #.##.#.##.#
  #....S....#
  ###########
policies:
  free: {}
  left: {avoid_cells: [[9, 6]]}
  outer_left: {avoid_cells: [[9, 6], [8, 4], [3, 4]]}
  outer_right: {avoid_cells: [[9, 4], [8, 6], [3, 6]]}
agents:
  one_path: [outer_left]
  left_paths: [left]
  two_paths: [outer_left, outer_right]
  all: [free]
