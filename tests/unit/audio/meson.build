recordings = static_library('recordings', 'recordings.c', dependencies: [audio_dep, cmocka_dep])
foreach name : ['damage', 'decoder', 'formats', 'reader']
  test(name,
       executable('test_' + name, 'test_' + name + '.c', link_with: recordings,
                  dependencies: [audio_dep, cmocka_dep]),
       suite: 'audio', timeout: 120)
endforeach
