foreach name : ['decoder', 'file']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [audio_dep, cmocka_dep]),
       suite: 'audio', timeout: 120)
endforeach
