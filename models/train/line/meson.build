line_dependencies = [
  base_dep, audio_dep, dependency('kissfft-float'),
  cc.find_library('gsm', has_headers: 'gsm.h'),
]
line_dep = declare_dependency(
  link_with: static_library(
    'line', 'codec.c', 'filter.c', 'line.c', 'noise.c', 'signal.c',
    c_args: strict_args + ['-O3'],
    dependencies: line_dependencies,
  ),
  dependencies: [base_dep, audio_dep],
)
