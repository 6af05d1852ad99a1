timbre_model = executable(
  'timbre-model',
  'add_network.c', 'calibrate.c', 'eval.c', 'info.c', 'inputs.c', 'main.c', 'score.c',
  'select_features.c', 'summary.c', 'train.c',
  c_args: strict_args,
  dependencies: [eval_dep, jansson_dep, network_training_dep, selection_dep, training_dep],
  install: true,
)
