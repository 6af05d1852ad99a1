config_path = get_option('prefix') / get_option('sysconfdir') / 'timbre' / 'timbred.conf'

# An operator's settings outlive a new installation.
meson.add_install_script(
  'sh', '-c', 'test -e "$DESTDIR$1" || install -D -m 644 "$0" "$DESTDIR$1"',
  meson.current_source_dir() / 'timbred.conf', config_path,
)

configure_file(
  input: 'systemd/timbred.service.in',
  output: 'timbred.service',
  configuration: {
    'timbred': get_option('prefix') / get_option('bindir') / 'timbred',
    'config': config_path,
  },
  install_dir: 'lib/systemd/system',
)
install_data('systemd/timbred.socket', install_dir: 'lib/systemd/system')
install_data('systemd/timbre.sysusers', rename: 'timbre.conf', install_dir: 'lib/sysusers.d')
install_data('systemd/timbre.tmpfiles', rename: 'timbre.conf', install_dir: 'lib/tmpfiles.d')

foreach program : ['timbre', 'timbred', 'timbre-model']
  install_data(
    'completion.bash',
    rename: program,
    install_dir: get_option('datadir') / 'bash-completion' / 'completions',
  )
endforeach

install_data('fetch.sh', rename: 'timbre-fetch', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
