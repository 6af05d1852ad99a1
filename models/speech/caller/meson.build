caller_dep = declare_dependency(
  link_with: static_library(
    'caller', 'caller.c', 'diarisation.c', 'echo.c', 'level.c', 'viterbi.c',
    c_args: strict_args + ['-O3'], dependencies: gate_dep,
  ),
  dependencies: gate_dep,
)
