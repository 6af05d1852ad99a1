engine_test_deps = [audio_dep, cmocka_dep, training_dep]
model_paths = [
  '-DSHIPPED_MODEL="@0@/models/default/timbre.model"'.format(meson.project_source_root()),
  '-DLIKELIHOOD_MODEL="@0@/tests/fixtures/1/likelihood.model"'.format(meson.project_source_root()),
]
engine_test_support = static_library(
  'support', 'calls.c', 'mixture.c', 'speech.c',
  c_args: model_paths,
  dependencies: engine_test_deps,
)

foreach name : [
  'spectrum', 'products', 'nibbles', 'front_end', 'search', 'em', 'likelihood', 'frame_stats',
  'supervector', 'mel', 'policy', 'cohort', 'decide', 'budget', 'call', 'enrollment',
]
  test(
    name,
    executable(
      'test_' + name, 'test_' + name + '.c',
      c_args: model_paths,
      link_with: engine_test_support,
      dependencies: engine_test_deps,
    ),
    suite: 'engine',
    timeout: 300,
  )
endforeach
