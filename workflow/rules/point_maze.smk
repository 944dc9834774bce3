# The PointMaze: Figs. 5, 9 and 10, and the checks behind them.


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
        **settings("layout", "episodes", "random", "reversible", "steps", "tolerance", "seed"),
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
    """The measured time of a score, and of its table."""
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
        **settings("resolution", "sigma", "band"),
    script:
        "../scripts/point_maze/runtimes.py"


rule fig05_table:
    input:
        scores=gather("seeds", rules.tvs.output),
    output:
        table("results/cache/point_maze/{tables}/fig05.csv"),
    log:
        "results/logs/fig05_table/{tables}.log",
    localrule: True
    params:
        panels=[["point_maze", name] for name in ("low", "high", "specialists")],
    script:
        "../scripts/metric/convergence_table.py"


rule fig05_figure:
    input:
        table="results/cache/point_maze/{tables}/fig05.csv",
        populations=gather("first_seed", rules.diversity_sets.output),
    output:
        figure("results/cache/point_maze/{tables}/{figures}/fig05.png"),
    log:
        "results/logs/fig05_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings("layout", "paper"),
    script:
        "../scripts/figures/fig05.py"


rule fig09_table:
    input:
        parts=gather("seeds", rules.approximations.output),
    output:
        table("results/cache/point_maze/{tables}/fig09.csv"),
    log:
        "results/logs/fig09_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/concatenate.py"


rule fig09_figure:
    input:
        table="results/cache/point_maze/{tables}/fig09.csv",
    output:
        figure("results/cache/point_maze/{tables}/{figures}/fig09.png"),
    log:
        "results/logs/fig09_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings("paper"),
    script:
        "../scripts/figures/fig09.py"


rule fig10_table:
    input:
        parts=gather("seeds", rules.runtimes.output),
    output:
        table("results/cache/point_maze/{tables}/fig10.csv"),
    log:
        "results/logs/fig10_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/concatenate.py"


rule fig10_figure:
    input:
        table="results/cache/point_maze/{tables}/fig10.csv",
    output:
        figure("results/cache/point_maze/{tables}/{figures}/fig10.png"),
    log:
        "results/logs/fig10_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings("paper"),
    script:
        "../scripts/figures/fig10.py"


rule routes_table:
    input:
        parts=gather("seeds", rules.count_routes.output),
    output:
        table("results/cache/point_maze/{tables}/routes.csv"),
    log:
        "results/logs/routes_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/concatenate.py"


rule sets_table:
    input:
        sets=gather("seeds", rules.diversity_sets.output),
    output:
        table("results/cache/point_maze/{tables}/fig05_routes.csv"),
    log:
        "results/logs/sets_table/{tables}.log",
    localrule: True
    script:
        "../scripts/point_maze/composition.py"


rule clipped_routes_table:
    input:
        parts=gather("clipped", rules.count_routes.output),
    output:
        table("results/cache/ablations/{tables}/routes_clipped.csv"),
    log:
        "results/logs/clipped_routes_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/concatenate.py"


rule quasimetric_ablations_table:
    input:
        parts=gather("changed", rules.geodesic_check.output),
    output:
        table("results/cache/ablations/{tables}/quasimetric_ablations.csv"),
    log:
        "results/logs/quasimetric_ablations_table/{tables}.log",
    localrule: True
    params:
        key="rows",
    script:
        "../scripts/metric/concatenate.py"


rule quasimetric_table:
    input:
        parts=gather("seeds", rules.geodesic_check.output),
    output:
        table("results/cache/point_maze/{tables}/quasimetric.csv"),
    log:
        "results/logs/quasimetric_table/{tables}.log",
    localrule: True
    params:
        key="rows",
    script:
        "../scripts/metric/concatenate.py"


rule quasimetric_figure:
    input:
        check=gather("first_seed", rules.geodesic_check.output),
    output:
        figure("results/cache/point_maze/{tables}/{figures}/quasimetric.png"),
    log:
        "results/logs/quasimetric_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings("layout"),
    script:
        "../scripts/figures/quasimetric_figure.py"


rule point_claims:
    input:
        scores=gather("seeds", rules.tvs.output),
        calibrations=gather("seeds", rules.point_sigma_calibration.output),
        routes="results/cache/point_maze/{tables}/routes.csv",
        sets="results/cache/point_maze/{tables}/fig05_routes.csv",
        checks="results/cache/point_maze/{tables}/quasimetric.csv",
        shortcuts="results/cache/point_maze/{tables}/fig09.csv",
        runtimes="results/cache/point_maze/{tables}/fig10.csv",
    output:
        "results/cache/point_maze/{tables}/part_claims.csv",
    log:
        "results/logs/point_claims/{tables}.log",
    localrule: True
    params:
        **settings("maze_routes", "paper"),
    script:
        "../scripts/point_maze/claims.py"
