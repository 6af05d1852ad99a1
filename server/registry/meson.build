server_sources += files(
  'cache.c',
  'model_registry.c',
  'watchlist_cache.c',
)
