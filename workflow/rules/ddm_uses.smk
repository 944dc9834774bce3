# What trained populations are good for: coping with a changed task, and new gaits. Then the verdicts.


rule ddm_robustness_table:
    input:
        batches=gather("batches", rules.population.output),
    output:
        table("results/cache/ddm/{changed}/ddm_robustness.csv"),
    log:
        "results/logs/ddm_robustness_table/{changed}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    script:
        "../scripts/ddm_uses/robustness.py"


rule ddm_robustness_figure:
    input:
        table=rules.ddm_robustness_table.output[0],
    output:
        figure("results/cache/ddm/{changed}/{figures}/ddm_robustness.png"),
    log:
        "results/logs/ddm_robustness_figure/{changed}/{figures}.log",
    localrule: True
    script:
        "../scripts/ddm_uses/robustness_figure.py"


rule ddm_gaits_table:
    input:
        batches=gather("batches", rules.population.output),
    output:
        table("results/cache/ddm/{gaits}/ddm_gaits.csv"),
    log:
        "results/logs/ddm_gaits_table/{gaits}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    script:
        "../scripts/ddm_uses/gaits.py"


rule ddm_gaits_figure:
    input:
        table=rules.ddm_gaits_table.output[0],
    output:
        figure("results/cache/ddm/{gaits}/{figures}/ddm_gaits.png"),
    log:
        "results/logs/ddm_gaits_figure/{gaits}/{figures}.log",
    localrule: True
    script:
        "../scripts/ddm_uses/gaits_figure.py"


rule ddm_gaits_film:
    input:
        batches=gather("filmed", rules.population.output),
    output:
        "results/cache/ddm/{gaits}/film.npz",
    log:
        "results/logs/ddm_gaits_film/{gaits}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    script:
        "../scripts/ddm_uses/film.py"


rule ddm_gaits_video:
    input:
        scenes=rules.ddm_gaits_film.output[0],
    output:
        "results/cache/ddm/{gaits}/{figures}/ddm_gaits.gif",
    log:
        "results/logs/ddm_gaits_video/{gaits}/{figures}.log",
    localrule: True
    script:
        "../scripts/ddm_uses/gaits_video.py"


rule ddm_theorem_table:
    """Theorem 3.1, on every population of a small lake."""
    output:
        table("results/cache/ddm/{theorem}/ddm_theorem.csv"),
    log:
        "results/logs/ddm_theorem_table/{theorem}.log",
    localrule: True
    params:
        **settings("layout", "gamma", "sizes"),
    script:
        "../scripts/ddm_uses/theorem.py"


rule ddm_claims_table:
    input:
        runs="results/cache/ddm/{tables}/ddm_return_tvs.csv",
        robustness=gather("robustness", rules.ddm_robustness_table.output),
        gaits=gather("gaits", rules.ddm_gaits_table.output),
        enumerated=gather("theorem", rules.ddm_theorem_table.output),
    output:
        table("results/cache/ddm/{tables}/ddm_claims.csv"),
    log:
        "results/logs/ddm_claims_table/{tables}.log",
    localrule: True
    params:
        **settings("size", "maze_routes", "paper", layouts="lakes"),
    script:
        "../scripts/ddm_uses/claims.py"
