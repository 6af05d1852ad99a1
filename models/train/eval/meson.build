eval_dep = declare_dependency(
  link_with: static_library(
    'eval', 'det.c', 'metrics.c', 'people.c', 'report.c', 'scores.c', 'summary.c',
    c_args: strict_args,
    dependencies: [corpus_dep, jansson_dep],
  ),
  dependencies: [corpus_dep, jansson_dep],
)
