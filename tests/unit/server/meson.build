foreach name : ['wire', 'audio_buffer', 'admission', 'media', 'store']
  test(
    name,
    executable(
      'test_' + name, 'test_' + name + '.c',
      link_with: tools_test_support,
      dependencies: [cmocka_dep, server_dep],
    ),
    suite: 'server',
  )
endforeach
