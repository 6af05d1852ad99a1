server_sources += files(
  'analysis.c',
  'audio_buffer.c',
  'call_stream.c',
  'outcome.c',
  'replay_check.c',
  'screening.c',
  'switchboard.c',
)
