server_sources += files(
  'allow_list.c',
  'audiosocket.c',
  'pbx_call.c',
  'pbx_parser.c',
)
