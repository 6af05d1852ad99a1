console_dep = declare_dependency(
  link_with: static_library(
    'console', 'cells.c', 'command.c', 'help.c', 'json.c', 'option.c', 'progress.c', 'table.c',
    'text.c',
    c_args: strict_args,
    dependencies: [settings_dep, jansson_dep, cc.find_library('csv'), cc.find_library('unistring')],
  ),
  dependencies: [settings_dep, jansson_dep, cc.find_library('csv'), cc.find_library('unistring')],
)
