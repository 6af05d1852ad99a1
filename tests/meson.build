cmocka_dep = dependency('cmocka')

foreach area : ['engine', 'audio', 'speech', 'tools', 'line', 'server', 'client']
  subdir('unit' / area)
endforeach
subdir('bench')
if get_option('fuzz')
  subdir('fuzz')
endif
