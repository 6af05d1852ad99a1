gmm_dep = declare_dependency(
  link_with: static_library(
    'gmm', 'gmm.c', 'search.c', 'sort_keys.c', 'statistics.c', 'ubm.c', 'window.c',
    c_args: strict_args,
    dependencies: simd_dep,
  ),
  dependencies: simd_dep,
)
