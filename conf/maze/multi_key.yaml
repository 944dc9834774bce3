title: Multi-key
layout: |
  ################################
  #S........................edcba#
  ##E######D######C######B######A#
  #G.............................#
  ################################
policies:
  a: {avoid_symbols: BCDE}
  b: {avoid_symbols: ACDE}
  c: {avoid_symbols: ABDE}
  d: {avoid_symbols: ABCE}
  e: {avoid_symbols: ABCD}
agents:
  keys_1: [a]
  keys_2: [a, b]
  keys_3: [a, b, c]
  keys_4: [a, b, c, d]
  keys_5: [a, b, c, d, e]
baseline: keys_5
