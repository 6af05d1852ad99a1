server_sources += files(
  'cache.c',
  'cohort_cache.c',
  'model_registry.c',
  'voice_index.c',
  'voice_set.c',
)
