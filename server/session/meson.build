server_sources += files(
  'admission.c',
  'dispatch.c',
  'messages.c',
  'service.c',
  'session.c',
  'step.c',
  'stream.c',
)
