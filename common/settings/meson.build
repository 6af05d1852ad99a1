ini_dep = declare_dependency(
  link_with: static_library('ini_text', 'ini_text.c', c_args: strict_args, dependencies: [base_dep, inih_dep]),
  dependencies: [base_dep, inih_dep],
)
