# The programs print these, in whole or in part, so a cross build has none.
if not meson.is_cross_build()
  foreach page, program : {
    'timbre.1': timbre_cli,
    'timbre-model.1': timbre_model,
    'timbred.8': timbred,
    'timbred.conf.5': timbred,
  }
    custom_target(
      input: 'man' / page + '.in',
      output: page,
      command: [find_program('man/generate.py'), '@INPUT@', program, meson.project_version()],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
    )
  endforeach
  custom_target(
    output: 'openapi.json',
    command: [timbred, '--print-openapi'],
    capture: true,
    install: true,
    install_dir: get_option('datadir') / 'timbre',
  )
endif
install_man('man/timbre-fetch.1')
