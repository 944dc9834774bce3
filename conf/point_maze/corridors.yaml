# The single-goal grid mazes' structure, with wall blocks of one cell: the small maze itself is too
# long for the paper's 300 steps.
defaults:
  - islands
  - _self_
layout: |
  #########
  #...G...#
  #.#.#.#.#
  #...#...#
  #.#####.#
  #...#...#
  #.#.#.#.#
  #...S...#
  #########
gate_rows: [6, 4, 2]
routes: [[1, 1, 1], [1, 1, 3], [3, 1, 1], [3, 1, 3], [5, 7, 5], [5, 7, 7], [7, 7, 5], [7, 7, 7]]
