server_sources += files(
  'allow_list.c',
  'asterisk.c',
  'audiohook.c',
  'audiosocket.c',
  'dialects.c',
  'jambonz.c',
  'leg_aligner.c',
  'media_call.c',
  'pbx_parser.c',
  'signature.c',
  'socket_call.c',
  'twilio.c',
)
