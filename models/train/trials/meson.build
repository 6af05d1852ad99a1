trials_deps = [blas_deps, console_dep, corpus_dep, engine_dep]
trials_dep = declare_dependency(
  link_with: static_library(
    'trials', 'calibrate.c', 'enrollment.c', 'observations.c', 'experiment.c', 'familiarity_fit.c',
    'outcome.c', 'tail_fit.c',
    c_args: strict_args,
    dependencies: trials_deps,
  ),
  dependencies: trials_deps,
)
