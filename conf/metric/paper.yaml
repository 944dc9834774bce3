sigma: null  # null calibrates it, by Eq. 7
band: 0.2  # null allows every alignment
q: 2
calibration_walks: 20000  # on a grid; at the paper's 100, the median flips from seed to seed
jitters: [1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2, 1.0e-1]  # Fig. 8
