base_dep = declare_dependency(
  link_with: static_library(
    'base', 'bytes.c', 'error.c', 'file.c', 'memory.c', 'parallel.c', 'rng.c', 'sort.c',
    c_args: strict_args,
    include_directories: root_include,
    dependencies: [math_dep, threads_dep],
  ),
  include_directories: root_include,
  dependencies: [math_dep, threads_dep],
)
