search_kernel_libraries = []
foreach isa, flags : isa_flags
  search_kernel_libraries += static_library(
    'search_kernels_' + isa, 'kernels.c', c_args: kernel_args + flags, dependencies: base_dep,
  )
endforeach

search_dep = declare_dependency(
  link_with: static_library(
    'search', 'correlation.c', 'coverage.c', 'key_search.c', 'refit.c', 'swarm.c',
    c_args: strict_args + ['-O3'],
    link_with: search_kernel_libraries,
    dependencies: ubm_training_dep,
  ),
  dependencies: ubm_training_dep,
)
