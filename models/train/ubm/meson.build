blas_deps = [dependency('openblas'), dependency('lapacke')]
ubm_training_deps = [blas_deps, console_dep, gmm_dep]
ubm_training_dep = declare_dependency(
  link_with: static_library(
    'ubm_training', 'discriminant.c', 'em.c', 'growth.c', 'order.c',
    c_args: strict_args + ['-O3'],
    dependencies: ubm_training_deps,
  ),
  dependencies: ubm_training_deps,
)
