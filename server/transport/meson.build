server_sources += files(
  'address.c',
  'channel.c',
  'connection.c',
  'deadline.c',
  'listener.c',
  'monitor.c',
  'protobuf.c',
  'tls.c',
)
