caller_dep = declare_dependency(
  link_with: static_library(
    'caller', 'caller.c', 'echo.c', 'level.c', c_args: strict_args + ['-O3'], dependencies: gate_dep,
  ),
  dependencies: gate_dep,
)
