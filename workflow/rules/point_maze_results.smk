# The PointMaze's tables, figures and claims.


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


rule split_table:
    input:
        parts=gather("seeds", rules.length_split.output),
    output:
        table("results/cache/point_maze/{tables}/fig05_split.csv"),
    log:
        "results/logs/split_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/concatenate.py"


rule split_figure:
    input:
        table="results/cache/point_maze/{tables}/fig05_split.csv",
    output:
        figure("results/cache/point_maze/{tables}/{figures}/fig05_split.png"),
    log:
        "results/logs/split_figure/{tables}/{figures}.log",
    localrule: True
    script:
        "../scripts/figures/split_figure.py"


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
        parts=gather("timed", rules.runtimes.output),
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
        table("results/cache/point_maze/{tables}/routes_clipped.csv"),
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
        clipped="results/cache/point_maze/{tables}/routes_clipped.csv",
        split="results/cache/point_maze/{tables}/fig05_split.csv",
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
