guard_test_deps = [quality_dep, replay_dep, audio_dep, line_dep, cmocka_dep]
guard_support = static_library('support', 'checks.c', 'sounds.c', dependencies: guard_test_deps)

foreach name : ['gate', 'quality', 'fingerprint', 'guard_corpus']
  test(
    name,
    executable(
      'test_' + name, 'test_' + name + '.c',
      c_args: '-DFIXTURES="@0@"'.format(meson.current_source_dir()),
      link_with: guard_support,
      dependencies: guard_test_deps,
    ),
    suite: 'guard',
    timeout: 300,
  )
endforeach
