judge_kernel_libraries = []
foreach isa, flags : isa_flags
  judge_kernel_libraries += static_library(
    'judge_kernels_' + isa, 'kernels.c', c_args: kernel_args + flags, dependencies: base_dep,
  )
endforeach

selection_deps = [eval_dep, training_dep]
selection_dep = declare_dependency(
  link_with: static_library(
    'selection', 'colony.c', 'genetic.c', 'judge.c', 'panel.c', 'selection.c', 'subset.c',
    c_args: strict_args + ['-O3'],
    link_with: judge_kernel_libraries,
    dependencies: selection_deps,
  ),
  dependencies: selection_deps,
)
