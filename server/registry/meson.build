server_sources += files(
  'cache.c',
  'catalog.c',
)
