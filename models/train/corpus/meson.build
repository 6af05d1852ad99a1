corpus_dep = declare_dependency(
  link_with: static_library(
    'corpus', 'builder.c', 'corpus.c', 'kaldi.c', 'names.c', 'reader.c', 'tree.c', 'trials.c',
    c_args: strict_args,
    dependencies: [audio_dep, console_dep],
  ),
  dependencies: [audio_dep, console_dep],
)
