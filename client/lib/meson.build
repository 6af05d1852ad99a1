libtimbre_deps = [proto_dep, settings_dep, dependency('libssl'), crypto_dep, dependency('uuid')]

libtimbre_static = static_library(
  'timbre-client', 'buffer.c', 'call.c', 'client.c', 'connection.c', 'failure.c', 'loop.c',
  'operations.c', 'outcome.c', 'route.c', 'settings.c', 'tls.c', 'transport.c',
  c_args: strict_args,
  dependencies: libtimbre_deps,
)

# The CLI links it statically, so it runs from any prefix and starts sooner.
libtimbre_static_dep = declare_dependency(link_with: libtimbre_static, dependencies: libtimbre_deps)

libtimbre = shared_library(
  'timbre',
  link_whole: libtimbre_static,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libtimbre.map',
  link_depends: 'libtimbre.map',
  version: '1.0.0',
  install: true,
)
libtimbre_dep = declare_dependency(link_with: libtimbre, include_directories: '.')

install_headers('timbre.h')
import('pkgconfig').generate(
  name: 'timbre',
  description: 'Client of the Timbre speaker verification daemon',
  libraries: ['-L${libdir}', '-ltimbre'],
)
