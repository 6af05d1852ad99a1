subdir('gmm')
subdir('quality')
subdir('replay')

evidence_deps = [dependency('dl'), features_dep, gmm_dep, ini_dep, quality_dep, replay_dep]
evidence_dep = declare_dependency(
  link_with: static_library(
    'evidence',
    'recipe.c', 'recipe_settings.c',
    'likelihood/adaptation.c', 'likelihood/cohort.c', 'likelihood/linear.c', 'likelihood/scorer.c',
    'network/back_end.c', 'network/network.c', 'network/runtime.c', 'network/scorer.c',
    'network/segments.c',
    'supervector/byte_matrix.c', 'supervector/cohort.c', 'supervector/embedder.c',
    'supervector/frame_stats.c', 'supervector/nibble_matrix.c', 'supervector/normaliser.c',
    'supervector/profiler.c', 'supervector/scorer.c', 'supervector/view.c',
    c_args: strict_args + ['-O3'],
    dependencies: evidence_deps,
  ),
  dependencies: evidence_deps,
)
