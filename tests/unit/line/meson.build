test('line', executable('test_line', 'test_line.c', dependencies: [line_dep, cmocka_dep]),
     suite: 'line')
