# The grid mazes: Figs. 1 to 4, 6, 7 and 11, and Table 1.


rule soft_value_iteration:
    """Policies that are uniform over the shortest paths that are open to them."""
    output:
        "results/cache/grid/{agents}/policies.npz",
    log:
        "results/logs/soft_value_iteration/{agents}.log",
    localrule: True
    params:
        **settings("layout", "policies", "temperature"),
    script:
        "../scripts/grid/soft_value_iteration.py"


rule rollouts:
    """Each agent's episodes in MiniGrid, for each seed."""
    input:
        solved="results/cache/grid/{agents}/policies.npz",
    output:
        "results/cache/grid/{agents}/{episodes}/episodes.npz",
    log:
        "results/logs/rollouts/{agents}/{episodes}.log",
    localrule: True
    params:
        **settings("environment", "agents", "seeds", "episode_count", "max_steps"),
    script:
        "../scripts/grid/rollouts.py"


rule shortest_paths:
    """The time-to-reach between all cells, by breadth-first search."""
    output:
        "results/cache/grid/{agents}/{episodes}/shortest_paths/{cells}/distances.npz",
    log:
        "results/logs/shortest_paths/{agents}/{episodes}/{cells}.log",
    localrule: True
    params:
        **settings("layout"),
    script:
        "../scripts/grid/shortest_paths.py"


rule sigma_calibration:
    """The bandwidth, from random walks (Eq. 7)."""
    input:
        rollouts="results/cache/grid/{agents}/{episodes}/episodes.npz",
    output:
        "results/cache/grid/{agents}/{episodes}/shortest_paths/{sigma}/sigma.npz",
    log:
        "results/logs/sigma_calibration/{agents}/{episodes}/{sigma}.log",
    localrule: True
    params:
        **settings("layout", "baseline", "walks"),
    script:
        "../scripts/grid/sigma_calibration.py"


rule baselines:
    """State coverage and occupancy entropy beside TVS, for every order of the keys."""
    input:
        solved="results/cache/grid/{agents}/policies.npz",
        calibration="results/cache/grid/{agents}/{episodes}/shortest_paths/{sigma}/sigma.npz",
    output:
        "results/cache/grid/{agents}/{episodes}/shortest_paths/{sigma}/{orders}/baselines.csv",
    log:
        "results/logs/baselines/{agents}/{episodes}/{sigma}/{orders}.log",
    localrule: True
    params:
        **settings("policies", "episode_count", "max_steps", "sigma", "paper_sigma", "band", "q"),
    script:
        "../scripts/grid/baselines.py"


rule controlled_changes:
    """Table 1: which metric responds to which change of a population."""
    output:
        table("results/cache/grid/{cases}/table1.csv"),
    log:
        "results/logs/controlled_changes/{cases}.log",
    localrule: True
    params:
        **settings("cases", "mazes", "episodes", "temperature", "sigma", "band", "q", "seeds"),
    script:
        "../scripts/grid/table1.py"


rule fig01_table:
    input:
        rollouts=gather("small", rules.rollouts.output),
        distances=gather("small", rules.shortest_paths.output),
        calibration=gather("small", rules.sigma_calibration.output),
    output:
        table("results/cache/grid/{tables}/fig01.csv"),
    log:
        "results/logs/fig01_table/{tables}.log",
    localrule: True
    params:
        **settings("sigma", "band", "q"),
    script:
        "../scripts/grid/fig01_table.py"


rule fig01_figure:
    input:
        table="results/cache/grid/{tables}/fig01.csv",
    output:
        figure("results/cache/grid/{tables}/{figures}/fig01.png"),
    log:
        "results/logs/fig01_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings(layout="small_layout"),
    script:
        "../scripts/figures/fig01.py"


rule paths_table:
    input:
        scores=gather("{name}", rules.tvs.output),
    output:
        table("results/cache/grid/{tables}/{name}.csv"),
    log:
        "results/logs/paths_table/{tables}/{name}.log",
    wildcard_constraints:
        name="fig02|fig06|fig07",
    localrule: True
    script:
        "../scripts/grid/paths_table.py"


rule paths_figure:
    input:
        table="results/cache/grid/{tables}/{name}.csv",
        rollouts=gather("{name}", rules.rollouts.output),
    output:
        figure("results/cache/grid/{tables}/{figures}/{name}.png"),
    log:
        "results/logs/paths_figure/{tables}/{figures}/{name}.log",
    wildcard_constraints:
        name="fig02|fig06|fig07",
    localrule: True
    params:
        **settings("paper", mazes="drawings"),
    script:
        "../scripts/figures/paths_figure.py"


rule fig03_table:
    input:
        scores=gather("fig03", rules.tvs.output),
    output:
        table("results/cache/grid/{tables}/fig03.csv"),
    log:
        "results/logs/fig03_table/{tables}.log",
    localrule: True
    params:
        **settings(panels="fig03_panels"),
    script:
        "../scripts/metric/convergence_table.py"


rule visits_table:
    input:
        rollouts=gather("fig03", rules.rollouts.output),
    output:
        table("results/cache/grid/{tables}/fig03_visits.csv"),
    log:
        "results/logs/visits_table/{tables}.log",
    localrule: True
    params:
        **settings(panels="fig03_panels"),
    script:
        "../scripts/grid/visits_table.py"


rule fig03_figure:
    input:
        table="results/cache/grid/{tables}/fig03.csv",
        visits="results/cache/grid/{tables}/fig03_visits.csv",
    output:
        figure("results/cache/grid/{tables}/{figures}/fig03.png"),
    log:
        "results/logs/fig03_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings("paper", mazes="drawings"),
    script:
        "../scripts/figures/fig03.py"


rule fig04_table:
    input:
        parts=gather("key_orders", rules.baselines.output),
    output:
        table("results/cache/grid/{tables}/fig04.csv"),
    log:
        "results/logs/fig04_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/concatenate.py"


rule fig04_figure:
    input:
        table="results/cache/grid/{tables}/fig04.csv",
        rollouts=gather("multi_key", rules.rollouts.output),
    output:
        figure("results/cache/grid/{tables}/{figures}/fig04.png"),
    log:
        "results/logs/fig04_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings("paper", layout="multi_key_layout"),
    script:
        "../scripts/figures/fig04.py"


rule fig11_table:
    input:
        kernels=gather("small", rules.gak.output),
        rollouts=gather("small", rules.rollouts.output),
        distances=gather("small", rules.shortest_paths.output),
    output:
        table("results/cache/grid/{tables}/fig11.csv"),
    log:
        "results/logs/fig11_table/{tables}.log",
    localrule: True
    params:
        agent="all",
    script:
        "../scripts/grid/fig11_table.py"


rule fig11_figure:
    input:
        table="results/cache/grid/{tables}/fig11.csv",
    output:
        figure("results/cache/grid/{tables}/{figures}/fig11.png"),
    log:
        "results/logs/fig11_figure/{tables}/{figures}.log",
    localrule: True
    script:
        "../scripts/figures/fig11.py"


rule grid_claims:
    input:
        scores=gather("mazes", rules.tvs.output),
        calibrations=gather("mazes", rules.sigma_calibration.output),
        keys_table="results/cache/grid/{tables}/fig04.csv",
        matrices="results/cache/grid/{tables}/fig11.csv",
        layouts=gather("layouts", "results/cache/layouts/{tables}/layouts.csv"),
        changes=gather("table1", rules.controlled_changes.output),
    output:
        "results/cache/grid/{tables}/part_claims.csv",
    log:
        "results/logs/grid_claims/{tables}.log",
    localrule: True
    params:
        **settings("paper"),
    script:
        "../scripts/grid/claims.py"
