server_sources += files(
  'attachment.c',
  'call_stream.c',
  'hearing.c',
  'intake.c',
  'outcome.c',
  'screen.c',
  'switchboard.c',
)
