cmocka_dep = dependency('cmocka', required: false, disabler: true)
if is_disabler(cmocka_dep)
  message('cmocka is not installed, so the unit tests are left out')
endif

foreach area : ['engine', 'audio', 'speech', 'tools', 'line', 'server', 'client']
  subdir('unit' / area)
endforeach
subdir('bench')
if get_option('fuzz')
  subdir('fuzz')
endif
