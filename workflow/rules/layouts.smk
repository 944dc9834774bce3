# The grid claims on generated mazes, of which none is dropped.


rule generated_mazes:
    """Every metric of every agent, in each maze of one family."""
    output:
        "results/cache/layouts/{family}/metrics.npz",
    log:
        "results/logs/generated_mazes/{family}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        **settings(
            "family", "mazes", "seed", "episodes", "temperature", "walks", "sigma", "band", "q"
        ),
    script:
        "../scripts/grid/layouts.py"


rule layouts_table:
    input:
        parts=gather("families", rules.generated_mazes.output),
    output:
        table("results/cache/layouts/{tables}/layouts.csv"),
    log:
        "results/logs/layouts_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/concatenate.py"


rule layouts_spread:
    input:
        layouts="results/cache/layouts/{tables}/layouts.csv",
    output:
        table("results/cache/layouts/{tables}/layouts_spread.csv"),
    log:
        "results/logs/layouts_spread/{tables}.log",
    localrule: True
    params:
        **settings("paper"),
    script:
        "../scripts/grid/layouts_spread.py"


rule layouts_tracking:
    input:
        layouts="results/cache/layouts/{tables}/layouts.csv",
    output:
        table("results/cache/layouts/{tables}/layouts_tracking.csv"),
    log:
        "results/logs/layouts_tracking/{tables}.log",
    localrule: True
    script:
        "../scripts/grid/layouts_tracking.py"


rule layouts_figure:
    input:
        layouts="results/cache/layouts/{tables}/layouts.csv",
        tracking="results/cache/layouts/{tables}/layouts_tracking.csv",
    output:
        figure("results/cache/layouts/{tables}/{figures}/layouts.png"),
    log:
        "results/logs/layouts_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings("paper"),
    script:
        "../scripts/figures/layouts_figure.py"
