# What the scripts beside this file load. It is not installed.
shared_module(
  'gate_bridge', 'bridge.c',
  c_args: strict_args,
  dependencies: [gate_dep.as_link_whole(), quality_dep.as_link_whole(), replay_dep.as_link_whole(), line_dep],
  build_by_default: false,
)
