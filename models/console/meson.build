console_dep = declare_dependency(
  link_with: static_library(
    'console', 'command.c', 'help.c', 'option.c', 'progress.c', 'table.c', 'text.c',
    c_args: strict_args,
    dependencies: [base_dep, cc.find_library('unistring')],
  ),
  dependencies: [base_dep, cc.find_library('unistring')],
)
