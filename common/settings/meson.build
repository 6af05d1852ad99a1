# Values and addresses, which libtimbre needs too.
settings_dep = declare_dependency(
  link_with: static_library('settings', 'endpoint.c', 'value.c', c_args: strict_args, dependencies: base_dep),
  dependencies: base_dep,
)

ini_dep = declare_dependency(
  link_with: static_library(
    'ini', 'ini_text.c', 'setting.c',
    c_args: strict_args,
    dependencies: [settings_dep, inih_dep],
  ),
  dependencies: [settings_dep, inih_dep],
)
