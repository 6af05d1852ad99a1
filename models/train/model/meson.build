training_deps = [line_dep, search_dep, trials_dep, ubm_training_dep]
training_dep = declare_dependency(
  link_with: static_library(
    'training',
    'frame_sample.c', 'held_out.c', 'likelihood.c', 'sorting.c', '../data/speaker_audio.c', 'split.c',
    'trainer.c', supervector_training_sources,
    c_args: strict_args + ['-O3'],
    dependencies: training_deps,
  ),
  dependencies: training_deps,
)
