# The PointMaze's stages: from training its agents to the checks behind Figs. 5, 9 and 10.


rule ppo:
    """A seed's agents for each entropy coefficient, or its specialists of each route."""
    output:
        "results/cache/point_maze/{agent}/agent.npz",
    log:
        "results/logs/ppo/{agent}.log",
    resources:
        mem_mb=growing(1300),
        runtime=growing(20),
    params:
        **settings("trainings", "seed"),
    script:
        "../scripts/point_maze/ppo.py"


rule point_rollouts:
    """The episodes of all of a seed's agents."""
    input:
        agents=gather("trained", rules.ppo.output),
    output:
        "results/cache/point_maze/{agents}/rollouts.npz",
    log:
        "results/logs/point_rollouts/{agents}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        **settings("attempts", "task", "seed"),
    script:
        "../scripts/point_maze/rollouts.py"


rule count_routes:
    """The routes that each agent takes."""
    input:
        rollouts="results/cache/point_maze/{agents}/rollouts.npz",
    output:
        "results/cache/point_maze/{agents}/{routes}/routes.npz",
    log:
        "results/logs/count_routes/{agents}/{routes}.log",
    localrule: True
    params:
        **settings("layout", "gate_rows", "episodes", "seed"),
    script:
        "../scripts/point_maze/count_routes.py"


rule diversity_sets:
    """The low- and the high-diversity set of successful episodes, and the specialists' set."""
    input:
        rollouts="results/cache/point_maze/{agents}/rollouts.npz",
    output:
        "results/cache/point_maze/{agents}/{episodes}/episodes.npz",
    log:
        "results/logs/diversity_sets/{agents}/{episodes}.log",
    localrule: True
    params:
        **settings("members", "episode_count", "layout", "gate_rows", "seed"),
        environment="point_maze",
    script:
        "../scripts/point_maze/diversity_sets.py"


rule quasimetric:
    """The learned time-to-reach."""
    input:
        populations="results/cache/point_maze/{agents}/{episodes}/episodes.npz",
    output:
        "results/cache/point_maze/{agents}/{episodes}/{distance}/quasimetric.npz",
    log:
        "results/logs/quasimetric/{agents}/{episodes}/{distance}.log",
    resources:
        **({"gpu": 1} if any(point.settings.quasimetric.gpu for point in RUNS) else {}),
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        **settings("layout", "episodes", "random", "reversible", "steps", "seed"),
        **settings("tolerance", "horizon"),
    script:
        "../scripts/point_maze/quasimetric.py"


rule geodesic_check:
    """Quasimetrics against the maze's true time-to-reach, and the scores that each gives."""
    input:
        populations="results/cache/point_maze/{agents}/{episodes}/episodes.npz",
        models=gather("models", rules.quasimetric.output),
    output:
        "results/cache/point_maze/{agents}/{episodes}/checks/{check}/check.npz",
    log:
        "results/logs/geodesic_check/{agents}/{episodes}/{check}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **settings("layout", "names", "scoring", "seed"),
    script:
        "../scripts/point_maze/geodesic_check.py"


rule grid_discretisation:
    """The quasimetric between all the visited points of a grid."""
    input:
        populations="results/cache/point_maze/{agents}/{episodes}/episodes.npz",
        quasimetric="results/cache/point_maze/{agents}/{episodes}/{distance}/quasimetric.npz",
    output:
        "results/cache/point_maze/{agents}/{episodes}/{distance}/{cells}/distances.npz",
    log:
        "results/logs/grid_discretisation/{agents}/{episodes}/{distance}/{cells}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        **settings("resolution"),
    script:
        "../scripts/point_maze/grid_discretisation.py"


rule point_sigma_calibration:
    """The bandwidth, from random motion (Eq. 7)."""
    input:
        populations="results/cache/point_maze/{agents}/{episodes}/episodes.npz",
        quasimetric="results/cache/point_maze/{agents}/{episodes}/{distance}/quasimetric.npz",
    output:
        "results/cache/point_maze/{agents}/{episodes}/{distance}/{sigma}/sigma.npz",
    log:
        "results/logs/point_sigma_calibration/{agents}/{episodes}/{distance}/{sigma}.log",
    resources:
        mem_mb=growing(1500),
        runtime=growing(5),
    params:
        **settings("layout", "walks", "hold"),
    script:
        "../scripts/point_maze/sigma_calibration.py"


rule approximations:
    """What a coarser grid, a narrower band and subsampling do to the score."""
    input:
        populations="results/cache/point_maze/{agents}/{episodes}/episodes.npz",
        quasimetric="results/cache/point_maze/{agents}/{episodes}/{distance}/quasimetric.npz",
        calibration="results/cache/point_maze/{agents}/{episodes}/{distance}/{sigma}/sigma.npz",
    output:
        "results/cache/point_maze/{agents}/{episodes}/{distance}/{sigma}/{shortcuts}/approximations.npz",
    log:
        "results/logs/approximations/{agents}/{episodes}/{distance}/{sigma}/{shortcuts}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(20),
    params:
        **settings("resolution", "sigma", "band", "q", "grid"),
    script:
        "../scripts/point_maze/approximations.py"


rule runtimes:
    """The measured time of the pairs, and of the table."""
    input:
        populations="results/cache/point_maze/{agents}/{episodes}/episodes.npz",
        quasimetric="results/cache/point_maze/{agents}/{episodes}/{distance}/quasimetric.npz",
        calibration="results/cache/point_maze/{agents}/{episodes}/{distance}/{sigma}/sigma.npz",
    output:
        "results/cache/point_maze/{agents}/{episodes}/{distance}/{sigma}/{timing}/runtimes.npz",
    log:
        "results/logs/runtimes/{agents}/{episodes}/{distance}/{sigma}/{timing}.log",
    resources:
        mem_mb=growing(1500),
        runtime=growing(10),
    params:
        **settings("resolution", "sigma", "band", "most"),
    script:
        "../scripts/point_maze/runtimes.py"


rule length_split:
    """Each set's score without the band, without distances, and at one length."""
    input:
        populations="results/cache/point_maze/{agents}/{episodes}/episodes.npz",
        quasimetric="results/cache/point_maze/{agents}/{episodes}/{distance}/quasimetric.npz",
        calibration="results/cache/point_maze/{agents}/{episodes}/{distance}/{sigma}/sigma.npz",
    output:
        "results/cache/point_maze/{agents}/{episodes}/{distance}/{sigma}/{split}/split.npz",
    log:
        "results/logs/length_split/{agents}/{episodes}/{distance}/{sigma}/{split}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **settings("layout", "episodes", "resolution", "sigma", "band", "q"),
    script:
        "../scripts/point_maze/split.py"
