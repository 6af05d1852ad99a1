quality_dep = declare_dependency(
  link_with: static_library(
    'quality', 'quality.c', 'sample_rate.c',
    c_args: strict_args + ['-O3'], dependencies: [caller_dep, format_dep],
  ),
  dependencies: [caller_dep, format_dep],
)
