# Population training, for target ddm.


use rule stage as population with:
    input:
        inputs_of("population"),
    output:
        "results/cache/population/{job}.npz",
    log:
        "results/logs/population/{job}.log",
    resources:
        mem_mb=growing(1500),
        runtime=growing(30),
    params:
        call=call_of("population"),


# Five full replay buffers of Humanoid hold 14 GB.
use rule stage as td3_population with:
    input:
        inputs_of("td3_population"),
    output:
        "results/cache/td3_population/{job}.npz",
    log:
        "results/logs/td3_population/{job}.log",
    resources:
        mem_mb=growing(20000),
        runtime=growing(2880),
    params:
        call=call_of("td3_population"),


use rule stage as population_scores with:
    input:
        inputs_of("population_scores"),
    output:
        "results/cache/population_scores/{job}.npz",
    log:
        "results/logs/population_scores/{job}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        call=call_of("population_scores"),
