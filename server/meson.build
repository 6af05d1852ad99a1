server_deps = [
  console_dep, crypto_dep, decoder_dep, ini_dep, proto_json_dep, engine_dep,
  cc.find_library('http_parser'),
  cc.find_library('wslay'),
  dependency('libcjson'),
  dependency('libevent_core', version: '>= 2.1.12'),
  dependency('libevent_extra'),
  dependency('libpq', version: '>= 14'),
  dependency('libssl'),
  dependency('libsystemd'),
  dependency('sqlite3', version: '>= 3.37'),
  dependency('uuid'),
]

server_sources = []
subdir('runtime')
subdir('store')
subdir('registry')
subdir('streams')
subdir('calls')
subdir('operations')
subdir('session')
subdir('transport')
subdir('media')
subdir('web')

server_dep = declare_dependency(
  link_with: static_library('server', server_sources, c_args: strict_args, dependencies: server_deps),
  dependencies: server_deps,
)

timbred = executable(
  'timbred', 'chores.c', 'daemon.c', 'file_limit.c', 'launch.c', 'main.c', 'port_roles.c',
  'ports.c', 'supervisor.c', 'upkeep.c',
  c_args: strict_args,
  dependencies: server_dep,
  install: true,
)
