# The PointMaze: Figs. 5, 9 and 10, and the checks behind them.


from dataclasses import asdict

from tvs_experiments.point_maze.roster import roster


def seed_folders(run_settings, seed):
    maze, learning, metric = run_settings.point_maze, run_settings.quasimetric, run_settings.metric
    agents = roster(run_settings)
    trained = [
        folder(rules.ppo, f"{name}_seed_{seed}", agent=name, seed=seed, **training)
        for name, training in agents.trainings.items()
    ]
    sets = {
        "part": "point_maze",
        **folder(
            rules.point_rollouts,
            f"seed_{seed}",
            trained=trained,
            attempts=agents.attempts,
            task=agents.task,
            layout=maze.layout,
            seed=seed,
        ),
        **folder(
            rules.count_routes, "routes", gate_rows=maze.gate_rows, episodes=maze.survey_episodes
        ),
        **folder(
            rules.diversity_sets,
            f"rollouts={maze.rollouts}",
            members=agents.members,
            episode_count=maze.rollouts,
        ),
    }
    fit = {"episodes": learning.episodes, "tolerance": learning.tolerance}
    random = {"steps": learning.random_steps, "hold": learning.random_hold}
    ablation = folder(
        rules.quasimetric, "ppo_only", random=None, steps=learning.ablation_steps, **fit
    )
    scoring = {"resolution": maze.resolution, "sigma": metric.sigma, "band": metric.band}
    walks = metric.calibration_walks
    return {
        **sets,
        **folder(rules.quasimetric, "learned", random=random, steps=learning.steps, **fit),
        **folder(
            rules.geodesic_check,
            "check",
            ablation={key: sets[key] for key in ("agents", "episodes")} | ablation,
        ),
        **folder(
            rules.grid_discretisation, f"resolution={maze.resolution:g}", resolution=maze.resolution
        ),
        **folder(
            rules.point_sigma_calibration, f"walks={walks}", walks=walks, hold=maze.random_hold
        ),
        **folder(
            rules.approximations,
            "approximations",
            q=metric.q,
            grid=asdict(run_settings.approximations),
            **scoring,
        ),
        **folder(rules.runtimes, "runtimes", **scoring),
        **metric_folders(run_settings, "point_maze"),
    }


def point_maze_folders(run_settings):
    """The place of the tables and figures, and the place of each seed."""
    seeds = [seed_folders(run_settings, seed) for seed in run_settings.seeds]
    paper = asdict(run_settings.paper)
    place = {
        "part": "point_maze",
        **folder(rules.point_claims, "tables", seeds=seeds, paper=paper),
        **folder(
            rules.fig05_figure,
            "figures",
            first_seed=seeds[0],
            layout=run_settings.point_maze.layout,
            paper=paper["values"],
        ),
    }
    return place, seeds


def point_maze_targets(point, scores):
    return {
        "fig05": Target(outputs(point, rules.fig05_table, rules.fig05_figure), scores),
        "fig09": Target(outputs(point, rules.fig09_table, rules.fig09_figure)),
        "fig10": Target(outputs(point, rules.fig10_table, rules.fig10_figure)),
        "routes": Target(outputs(point, rules.routes_table)),
        "quasimetric_check": Target(
            outputs(point, rules.quasimetric_table, rules.quasimetric_figure)
        ),
    }


rule ppo:
    """One agent: for an entropy coefficient, or as the specialist of a route."""
    output:
        "results/cache/point_maze/{agent}/agent.npz",
    log:
        "results/logs/ppo/{agent}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(15),
    params:
        **settings("agent", "seed", "task", "steps", "envs", "options", "tries", "trial_steps"),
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
    """The low- and the high-diversity set of successful episodes."""
    input:
        rollouts="results/cache/point_maze/{agents}/rollouts.npz",
    output:
        "results/cache/point_maze/{agents}/{episodes}/episodes.npz",
    log:
        "results/logs/diversity_sets/{agents}/{episodes}.log",
    localrule: True
    params:
        **settings("members", "episode_count", "seed"),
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
        **settings("layout", "episodes", "random", "steps", "tolerance", "seed"),
    script:
        "../scripts/point_maze/quasimetric.py"


rule geodesic_check:
    """Both quasimetrics against the maze's true time-to-reach."""
    input:
        learned="results/cache/point_maze/{agents}/{episodes}/{distance}/quasimetric.npz",
        ppo_only=gather("ablation", rules.quasimetric.output),
    output:
        "results/cache/point_maze/{agents}/{episodes}/{distance}/{check}/check.npz",
    log:
        "results/logs/geodesic_check/{agents}/{episodes}/{distance}/{check}.log",
    localrule: True
    params:
        **settings("layout", "seed"),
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
    localrule: True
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
        panels=[["point_maze", "low"], ["point_maze", "high"]],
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
        "../scripts/point_maze/fig05.py"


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
        "../scripts/point_maze/fig09.py"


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
        "../scripts/point_maze/fig10.py"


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
        table="results/cache/point_maze/{tables}/quasimetric.csv",
        check=gather("first_seed", rules.geodesic_check.output),
    output:
        figure("results/cache/point_maze/{tables}/{figures}/quasimetric.png"),
    log:
        "results/logs/quasimetric_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings("layout"),
    script:
        "../scripts/point_maze/quasimetric_figure.py"


rule point_claims:
    input:
        scores=gather("seeds", rules.tvs.output),
        calibrations=gather("seeds", rules.point_sigma_calibration.output),
        routes="results/cache/point_maze/{tables}/routes.csv",
        checks="results/cache/point_maze/{tables}/quasimetric.csv",
        shortcuts="results/cache/point_maze/{tables}/fig09.csv",
        runtimes="results/cache/point_maze/{tables}/fig10.csv",
    output:
        "results/cache/point_maze/{tables}/part_claims.csv",
    log:
        "results/logs/point_claims/{tables}.log",
    localrule: True
    params:
        **settings("paper"),
    script:
        "../scripts/point_maze/claims.py"
