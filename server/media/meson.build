server_sources += files(
  'allow_list.c',
  'audiosocket.c',
  'media_call.c',
  'pbx_parser.c',
)
