# The replication report.


rule article_page:
    """One page with every figure, verdict and number of the replication."""
    input:
        lambda wildcards: CACHE.setting(wildcards, "made"),
    output:
        "results/cache/article/{article}/article.html",
    log:
        "results/logs/article_page/{article}.log",
    localrule: True
    params:
        **settings("files", "settings", "overrides"),
    script:
        "../scripts/article.py"
