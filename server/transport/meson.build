server_sources += files(
  'address.c',
  'channel.c',
  'connection.c',
  'deadline.c',
  'listener.c',
  'protobuf.c',
  'tls.c',
)
subdir('http')
