server_sources += files(
  'arena.c',
  'config.c',
  'config_file.c',
  'credential_paths.c',
  'log.c',
  'loop.c',
  'metrics.c',
  'queue.c',
  'settings.c',
  'thread.c',
)
