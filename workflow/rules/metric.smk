# Similarities and scores for both kinds of maze, and the tables that cover both.
# {part} is grid or point_maze.


rule gak:
    """The global alignment kernel between each set's episodes (Eqs. 1, 2 and 5)."""
    input:
        rollouts="results/cache/{part}/{agents}/{episodes}/episodes.npz",
        distances="results/cache/{part}/{agents}/{episodes}/{distance}/{cells}/distances.npz",
        calibration="results/cache/{part}/{agents}/{episodes}/{distance}/{sigma}/sigma.npz",
    output:
        "results/cache/{part}/{agents}/{episodes}/{distance}/{cells}/{sigma}/{kernel}/similarity.npz",
    log:
        "results/logs/gak/{part}/{agents}/{episodes}/{distance}/{cells}/{sigma}/{kernel}.log",
    resources:
        mem_mb=growing(1500),
        runtime=growing(10),
    params:
        **settings("sigma", "paper_sigma", "band"),
    script:
        "../scripts/metric/gak.py"


rule tvs:
    """The Vendi score of each matrix, by the number of rollouts and under jitter (Eq. 6)."""
    input:
        kernels="results/cache/{part}/{agents}/{episodes}/{distance}/{cells}/{sigma}/{kernel}/similarity.npz",
    output:
        "results/cache/{part}/{agents}/{episodes}/{distance}/{cells}/{sigma}/{kernel}/{order}/scores.npz",
    log:
        "results/logs/tvs/{part}/{agents}/{episodes}/{distance}/{cells}/{sigma}/{kernel}/{order}.log",
    localrule: True
    params:
        **settings("q", "jitters"),
    script:
        "../scripts/metric/tvs.py"


rule scores_table:
    input:
        scores=gather("mazes", rules.tvs.output),
    output:
        table("results/cache/summary/{tables}/scores.csv"),
    log:
        "results/logs/scores_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/scores_table.py"


rule sigma_table:
    input:
        calibrations=gather(
            "mazes", "results/cache/{part}/{agents}/{episodes}/{distance}/{sigma}/sigma.npz"
        ),
    output:
        table("results/cache/summary/{tables}/sigma.csv"),
    log:
        "results/logs/sigma_table/{tables}.log",
    localrule: True
    params:
        **settings(paper="calibration"),
    script:
        "../scripts/metric/sigma_table.py"


rule claims_table:
    input:
        parts=gather("parts", "results/cache/{part}/{tables}/part_claims.csv"),
    output:
        table("results/cache/summary/{tables}/claims.csv"),
    log:
        "results/logs/claims_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/concatenate.py"


rule fig08_table:
    input:
        parts=gather("mazes", rules.tvs.output),
    output:
        table("results/cache/summary/{tables}/fig08.csv"),
    log:
        "results/logs/fig08_table/{tables}.log",
    localrule: True
    params:
        key="jitter",
    script:
        "../scripts/metric/concatenate.py"


rule fig08_figure:
    input:
        table="results/cache/summary/{tables}/fig08.csv",
    output:
        figure("results/cache/summary/{tables}/{figures}/fig08.png"),
    log:
        "results/logs/fig08_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings(paper="values"),
    script:
        "../scripts/figures/fig08.py"
