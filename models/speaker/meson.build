speaker_deps = [crypto_dep, features_dep, gmm_dep, ini_dep]
speaker_dep = declare_dependency(
  link_with: static_library(
    'speaker',
    'calibration.c', 'call.c', 'enroll.c', 'familiarity.c', 'model.c', 'model_file.c', 'policy.c',
    'recipe.c', 'recipe_settings.c', 'shipped.c', 'turns.c', 'voiceprint.c', 'voices.c',
    'likelihood/adaptation.c', 'likelihood/cohort.c', 'likelihood/linear.c', 'likelihood/scorer.c',
    'supervector/byte_matrix.c', 'supervector/cohort.c', 'supervector/embedder.c',
    'supervector/gathering.c', 'supervector/nibble_matrix.c', 'supervector/normaliser.c',
    'supervector/profiler.c', 'supervector/scorer.c', 'supervector/view.c',
    c_args: strict_args + ['-O3', '-DTIMBRE_MODEL_DIR="@0@"'.format(default_model_dir)],
    dependencies: speaker_deps,
  ),
  dependencies: speaker_deps,
)
