"""The grid experiments: Figs. 1-4, 6, 7 and 11, and Table 1."""

from dataclasses import asdict, dataclass

from tvs_experiments.jobs import Job
from tvs_experiments.plan.part import Part, by_file_name, figure, kernels_and_scores, table
from tvs_experiments.schema import Settings

# The maze and agent in each panel.
_FIG2 = [["small", agent] for agent in ("one_path", "left_paths", "two_paths", "all")]
_FIG4 = [["multi_key", f"keys_{count}"] for count in range(1, 6)]
_FIG6 = [["multi_goal", agent] for agent in ("goals_1", "goals_2", "goals_3", "all")]
_FIG7 = [[maze, "all"] for maze in ("small", "medium", "large")]


@dataclass(frozen=True)
class MazeJobs:
    rollouts: Job
    distances: Job
    calibration: Job
    kernels: Job
    scores: Job
    baselines: Job


def maze_jobs(settings: Settings, name: str) -> MazeJobs:
    maze, grid = settings.mazes[name], settings.grid
    solved = Job(
        "soft_value_iteration",
        "stages.grid:solve",
        name,
        layout=maze.layout,
        policies=asdict(maze)["policies"],
        temperature=grid.temperature,
    )
    rollouts = Job(
        "grid_rollouts",
        "stages.grid:roll_out",
        name,
        environment=name,
        solved=solved,
        agents=maze.agents,
        seeds=settings.seeds,
        count=grid.rollouts,
        max_steps=grid.max_steps,
    )
    distances = Job("grid_distances", "stages.grid_metric:distance_table", name, layout=maze.layout)
    calibration = Job(
        "grid_sigma",
        "stages.grid_metric:calibrate",
        name,
        layout=maze.layout,
        rollouts=rollouts,
        baseline=maze.baseline,
        walks=settings.metric.calibration_walks,
    )
    baselines = Job("baselines", "stages.grid_metric:baselines", name, rollouts=rollouts)
    kernels, scores = kernels_and_scores(settings, name, name, rollouts, distances, calibration)
    return MazeJobs(rollouts, distances, calibration, kernels, scores, baselines)


def plan(settings: Settings) -> Part:
    for maze, agent in [*_FIG2, *_FIG4, *_FIG6, *_FIG7]:
        if maze not in settings.mazes or agent not in settings.mazes[maze].agents:
            raise ValueError(f"the paper's figures need mazes.{maze}.agents.{agent}")
    mazes = dict(
        sorted(settings.mazes.items(), key=lambda m: (m[1].layout.count("G"), len(m[1].layout)))
    )
    jobs = {name: maze_jobs(settings, name) for name in mazes}
    scores = [job.scores for job in jobs.values()]
    rollouts = [job.rollouts for job in jobs.values()]
    paper = asdict(settings.paper)
    drawings = {name: {"layout": m.layout, "title": m.title or name} for name, m in mazes.items()}
    fig3 = [[name, "all"] for name, maze in mazes.items() if "all" in maze.agents]
    small, keys = jobs["small"], jobs["multi_key"]

    fig01 = table(
        "fig01",
        "grid_tables:method",
        rollouts=small.rollouts,
        distances=small.distances,
        calibration=small.calibration,
        band=settings.metric.band,
        q=settings.metric.q,
    )
    fig03 = table("fig03", "tables:convergence", scores=scores, panels=fig3)
    visits = table("fig03_visits", "grid_tables:visits", rollouts=rollouts, panels=fig3)
    fig04 = table(
        "fig04", "grid_tables:keys", scores=keys.scores, baselines=keys.baselines, panels=_FIG4
    )
    fig11 = table("fig11", "grid_tables:matrices", kernels=small.kernels, agent="all")
    files = [fig01, fig03, visits, fig04, fig11, _table1(settings)]
    for name, panels in (("fig02", _FIG2), ("fig06", _FIG6), ("fig07", _FIG7)):
        data = table(name, "tables:final_scores", scores=scores, panels=panels)
        marks = {**paper["scores"]}
        if name == "fig07":  # there the paper says only "about 3"
            marks["small"] = {"all": paper["values"]["single_goal_score"]}
        drawn = figure(
            name, "grid:path_panels", table=data, rollouts=rollouts, mazes=drawings, paper=marks
        )
        files += [data, drawn]
    files += [
        figure("fig01", "method:method", table=fig01, layout=mazes["small"].layout),
        figure(
            "fig03", "grid:convergence", table=fig03, visits=visits, mazes=drawings, paper=paper
        ),
        figure(
            "fig04",
            "grid:keys",
            table=fig04,
            rollouts=keys.rollouts,
            layout=mazes["multi_key"].layout,
            paper=paper["values"],
        ),
        figure("fig11", "method:matrices", table=fig11),
    ]
    calibrations = [job.calibration for job in jobs.values()]
    claims = table(
        "grid_claims",
        "grid_claims:claims",
        scores=scores,
        calibrations=calibrations,
        keys=fig04,
        matrices=fig11,
        paper=paper,
    )
    return Part(by_file_name(*files), calibrations, scores, claims)


def _table1(settings: Settings) -> Job:
    cases, mazes = settings.table1.cases, settings.mazes | settings.table1.mazes
    used = [side.maze for case in cases.values() for side in (case.before, case.after)]
    return table(
        "table1",
        "controlled:compare_metrics",
        cases={name: asdict(case) for name, case in cases.items()},
        mazes={name: asdict(mazes[name]) for name in used},
        episodes=settings.table1.episodes,
        temperature=settings.grid.temperature,
        band=settings.metric.band,
        q=settings.metric.q,
        seeds=settings.seeds,
    )
