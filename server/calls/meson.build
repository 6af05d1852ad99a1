server_sources += files(
  'analysis.c',
  'audio_buffer.c',
  'call_stream.c',
  'claims.c',
  'customer_search.c',
  'failed_voices.c',
  'open_call.c',
  'outcome.c',
  'pause_finder.c',
  'replay_check.c',
  'screening.c',
  'switchboard.c',
)
