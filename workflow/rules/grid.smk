# Agents, rollouts, distances and baselines in the grid mazes.


localrules:
    soft_value_iteration,
    grid_rollouts,
    grid_distances,
    grid_sigma,
    baselines,


use rule stage as soft_value_iteration with:
    input:
        inputs_of("soft_value_iteration"),
    output:
        "results/cache/soft_value_iteration/{job}.npz",
    log:
        "results/logs/soft_value_iteration/{job}.log",
    priority: 1
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("soft_value_iteration"),


use rule stage as grid_rollouts with:
    input:
        inputs_of("grid_rollouts"),
    output:
        "results/cache/grid_rollouts/{job}.npz",
    log:
        "results/logs/grid_rollouts/{job}.log",
    priority: 1
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("grid_rollouts"),


use rule stage as grid_distances with:
    input:
        inputs_of("grid_distances"),
    output:
        "results/cache/grid_distances/{job}.npz",
    log:
        "results/logs/grid_distances/{job}.log",
    priority: 1
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("grid_distances"),


use rule stage as grid_sigma with:
    input:
        inputs_of("grid_sigma"),
    output:
        "results/cache/grid_sigma/{job}.npz",
    log:
        "results/logs/grid_sigma/{job}.log",
    priority: 1
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("grid_sigma"),


use rule stage as baselines with:
    input:
        inputs_of("baselines"),
    output:
        "results/cache/baselines/{job}.npz",
    log:
        "results/logs/baselines/{job}.log",
    priority: 1
    resources:
        mem_mb=growing(600),
        runtime=growing(5),
    params:
        call=call_of("baselines"),
