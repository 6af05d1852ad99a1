engine_deps = [crypto_dep, decision_dep, features_dep, gmm_dep, ini_dep, quality_dep, replay_dep]
engine_dep = declare_dependency(
  link_with: static_library(
    'engine',
    'call.c', 'enroll.c', 'model.c', 'model_file.c',
    'recipe.c', 'recipe_settings.c', 'shipped.c', 'turns.c', 'voiceprint.c', 'voices.c',
    '../evidence/likelihood/adaptation.c', '../evidence/likelihood/cohort.c', '../evidence/likelihood/linear.c', '../evidence/likelihood/scorer.c',
    '../evidence/supervector/byte_matrix.c', '../evidence/supervector/cohort.c', '../evidence/supervector/embedder.c',
    '../evidence/supervector/gathering.c', '../evidence/supervector/nibble_matrix.c', '../evidence/supervector/normaliser.c',
    '../evidence/supervector/profiler.c', '../evidence/supervector/scorer.c', '../evidence/supervector/view.c',
    c_args: strict_args + ['-O3', '-DTIMBRE_MODEL_DIR="@0@"'.format(default_model_dir)],
    dependencies: engine_deps,
  ),
  dependencies: engine_deps,
)
