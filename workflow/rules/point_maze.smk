# PPO and the learned quasimetric in the PointMaze.


localrules:
    populations,
    routes,
    point_sigma,
    quasimetric_check,


use rule stage as ppo with:
    input:
        inputs_of("ppo"),
    output:
        "results/cache/ppo/{job}.npz",
    log:
        "results/logs/ppo/{job}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(15),
    params:
        call=call_of("ppo"),


use rule stage as point_rollouts with:
    input:
        inputs_of("point_rollouts"),
    output:
        "results/cache/point_rollouts/{job}.npz",
    log:
        "results/logs/point_rollouts/{job}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        call=call_of("point_rollouts"),


use rule stage as populations with:
    input:
        inputs_of("populations"),
    output:
        "results/cache/populations/{job}.npz",
    log:
        "results/logs/populations/{job}.log",
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("populations"),


use rule stage as routes with:
    input:
        inputs_of("routes"),
    output:
        "results/cache/routes/{job}.npz",
    log:
        "results/logs/routes/{job}.log",
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("routes"),


use rule stage as quasimetric with:
    input:
        inputs_of("quasimetric"),
    output:
        "results/cache/quasimetric/{job}.npz",
    log:
        "results/logs/quasimetric/{job}.log",
    resources:
        **({"gpu": 1} if PLAN.wants_gpu else {}),
        mem_mb=growing(1000),
        runtime=growing(20),
    params:
        call=call_of("quasimetric"),


use rule stage as quasimetric_check with:
    input:
        inputs_of("quasimetric_check"),
    output:
        "results/cache/quasimetric_check/{job}.npz",
    log:
        "results/logs/quasimetric_check/{job}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        call=call_of("quasimetric_check"),


use rule stage as point_distances with:
    input:
        inputs_of("point_distances"),
    output:
        "results/cache/point_distances/{job}.npz",
    log:
        "results/logs/point_distances/{job}.log",
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        call=call_of("point_distances"),


use rule stage as point_sigma with:
    input:
        inputs_of("point_sigma"),
    output:
        "results/cache/point_sigma/{job}.npz",
    log:
        "results/logs/point_sigma/{job}.log",
    resources:
        mem_mb=growing(1200),
        runtime=growing(5),
    params:
        call=call_of("point_sigma"),


use rule stage as approximations with:
    input:
        inputs_of("approximations"),
    output:
        "results/cache/approximations/{job}.npz",
    log:
        "results/logs/approximations/{job}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(20),
    params:
        call=call_of("approximations"),


use rule stage as runtimes with:
    input:
        inputs_of("runtimes"),
    output:
        "results/cache/runtimes/{job}.npz",
    log:
        "results/logs/runtimes/{job}.log",
    resources:
        mem_mb=growing(1500),
        runtime=growing(10),
    params:
        call=call_of("runtimes"),
