server_sources += files(
  'cache.c',
  'model_registry.c',
  'voice_set.c',
)
