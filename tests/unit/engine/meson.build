foreach name : ['spectrum']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [simd_dep, cmocka_dep]),
       suite: 'engine')
endforeach
