test(
  'library',
  executable('test_library', 'test_library.c', dependencies: [libtimbre_static_dep, cmocka_dep]),
  suite: 'client',
)
