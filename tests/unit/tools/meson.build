tools_test_deps = [cmocka_dep, selection_dep]
tools_test_support = static_library('tools_support', 'scratch.c', dependencies: tools_test_deps)

foreach name : ['command', 'text', 'table', 'corpus', 'metrics', 'key_search', 'subset_search', 'judge']
  test(
    name,
    executable(
      'test_' + name, 'test_' + name + '.c',
      link_with: [engine_test_support, tools_test_support],
      dependencies: tools_test_deps,
    ),
    suite: 'tools',
    timeout: 300,
  )
endforeach
