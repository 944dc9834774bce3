# Tables and figures.


localrules:
    table,
    figure,


use rule stage as table with:
    input:
        inputs_of("table"),
    output:
        report(
            "results/cache/table/{job}.csv",
            caption="../report/output.rst",
            category="Tables",
            labels=label,
        ),
    log:
        "results/logs/table/{job}.log",
    priority: 1
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("table"),


use rule stage as figure with:
    input:
        inputs_of("figure"),
    output:
        report(
            "results/cache/figure/{job}.png",
            caption="../report/output.rst",
            category="Figures",
            labels=label,
        ),
        "results/cache/figure/{job}.pdf",
    log:
        "results/logs/figure/{job}.log",
    priority: 1
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("figure"),
