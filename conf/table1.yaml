# @package table1
# Each case changes a population of policies in one way, and says what a diversity metric should do.
episodes: 64
mazes:  # beside those in maze/
  open:
    layout: "##### #.G.# #...# #...# #...# #...# #...# #...# #...# #...# #...# #.S.# #####"
    policies:
      left: {avoid_cells: [[11, 3], [10, 2], [9, 2], [8, 2], [7, 2], [6, 2], [5, 2], [4, 2], [3, 2], [2, 2]]}
      right: {avoid_cells: [[11, 1], [10, 2], [9, 2], [8, 2], [7, 2], [6, 2], [5, 2], [4, 2], [3, 2], [2, 2]]}
  walled:
    layout: "##### #.G.# #.#.# #.#.# #.#.# #.#.# #.#.# #.#.# #.#.# #.#.# #.#.# #.S.# #####"
    policies:
      left: {avoid_cells: [[11, 3]]}
      right: {avoid_cells: [[11, 1]]}
cases:
  second_route:
    should: rise
    before: {maze: small, policies: [outer_left, outer_left]}
    after: {maze: small, policies: [outer_left, outer_right]}
  same_cells_in_another_order:
    should: rise
    before: {maze: multi_key, policies: [a, a]}
    after: {maze: multi_key, policies: [a, e]}
  wall_between_near_routes:
    should: rise
    before: {maze: open, policies: [left, right]}
    after: {maze: walled, policies: [left, right]}
  duplicated_policies:
    should: stay
    before: {maze: small, policies: [outer_left, outer_right]}
    after: {maze: small, policies: [outer_left, outer_right, outer_left, outer_right]}
  action_noise:
    should: stay
    before: {maze: small, policies: [outer_left, outer_left]}
    after: {maze: small, policies: [outer_left, outer_left], noise: 0.2}
  slower_on_one_route:
    should: stay
    before: {maze: small, policies: [outer_left, outer_left]}
    after: {maze: small, policies: [outer_left, outer_left], pause: 0.4}
