speech_test_deps = [quality_dep, replay_dep, audio_dep, line_dep, cmocka_dep]
speech_support = static_library('support', 'checks.c', 'sounds.c', dependencies: speech_test_deps)

foreach name : ['gate', 'caller', 'quality', 'fingerprint', 'speech_corpus']
  test(
    name,
    executable(
      'test_' + name, 'test_' + name + '.c',
      c_args: '-DFIXTURES="@0@"'.format(meson.current_source_dir()),
      link_with: speech_support,
      dependencies: speech_test_deps,
    ),
    suite: 'speech',
    timeout: 300,
  )
endforeach
