engine_deps = [crypto_dep, decision_dep, evidence_dep]
engine_dep = declare_dependency(
  link_with: static_library(
    'engine',
    'analysers.c', 'call.c', 'call_score.c', 'customer_cohort.c', 'enrollment_check.c', 'excerpt.c',
    'index_table.c', 'model.c', 'model_file.c', 'repeats.c', 'second_voice.c', 'shipped.c',
    'speech_feed.c', 'staff.c', 'takeover.c', 'voiceprint.c',
    c_args: strict_args + ['-O3', '-DTIMBRE_MODEL_DIR="@0@"'.format(default_model_dir)],
    dependencies: engine_deps,
  ),
  dependencies: engine_deps,
)
