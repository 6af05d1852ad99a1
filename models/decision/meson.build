decision_dep = declare_dependency(
  link_with: static_library(
    'decision', 'budget.c', 'calibration.c', 'cohort.c', 'decide.c', 'familiarity.c',
    'few_customers.c', 'policy.c',
    c_args: strict_args + ['-O3'],
    dependencies: base_dep,
  ),
  dependencies: base_dep,
)
