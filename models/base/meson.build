base_dep = declare_dependency(
  link_with: static_library(
    'base', 'bytes.c', 'error.c', 'file.c', 'memory.c', 'parallel.c', 'rng.c',
    c_args: strict_args,
    include_directories: root_include,
    dependencies: [math_dep, threads_dep],
  ),
  include_directories: root_include,
  dependencies: [math_dep, threads_dep],
)

ini_dep = declare_dependency(
  link_with: static_library('ini_text', 'ini_text.c', c_args: strict_args, dependencies: [base_dep, inih_dep]),
  dependencies: [base_dep, inih_dep],
)
