server_sources += files(
  'arena.c',
  'compute.c',
  'config.c',
  'log.c',
  'loop.c',
  'metrics.c',
  'queue.c',
  'settings.c',
  'thread.c',
)
