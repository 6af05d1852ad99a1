server_sources += files(
  'address.c',
  'channel.c',
  'connection.c',
  'deadline.c',
  'deframer.c',
  'listener.c',
  'monitor.c',
  'server.c',
  'sockets.c',
  'tls.c',
)
