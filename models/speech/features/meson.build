features_dep = declare_dependency(
  link_with: static_library(
    'features',
    'detector.c', 'dynamics.c', 'feature_list.c', 'front_end.c', 'pitch.c', 'plan.c', 'sources.c',
    'speech_queue.c',
    c_args: strict_args,
    dependencies: [caller_dep, simd_dep],
  ),
  dependencies: [caller_dep, simd_dep],
)
