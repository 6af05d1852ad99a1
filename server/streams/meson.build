server_sources += files(
  'admission.c',
  'client.c',
  'messages.c',
  'service.c',
  'shares.c',
  'step.c',
  'stream.c',
)
