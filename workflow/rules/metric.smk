# Similarities and scores, for both kinds of maze.


localrules:
    tvs,


use rule stage as gak with:
    input:
        inputs_of("gak"),
    output:
        "results/cache/gak/{job}.npz",
    log:
        "results/logs/gak/{job}.log",
    priority: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(10),
    params:
        call=call_of("gak"),


use rule stage as tvs with:
    input:
        inputs_of("tvs"),
    output:
        "results/cache/tvs/{job}.npz",
    log:
        "results/logs/tvs/{job}.log",
    priority: 1
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("tvs"),
