subdir('lib')

cli_sources = files(
  'cli/audio_input.c', 'cli/bulk.c', 'cli/csv.c', 'cli/enroll_list.c', 'cli/input_checks.c',
  'cli/new_file.c', 'cli/output.c', 'cli/period.c', 'cli/session.c', 'cli/verdict.c',
  'cli/commands/main.c',
  'cli/bench/load.c', 'cli/bench/pbx.c', 'cli/bench/report.c', 'cli/bench/voices.c',
)
foreach command : [
  'audit', 'backup', 'bench', 'credential', 'delete', 'enroll', 'flagged', 'identify', 'key',
  'list', 'listen', 'mark', 'models', 'opt_out', 'reload', 'report', 'show', 'status', 'tenant',
  'unlock', 'verify', 'watchlist',
]
  cli_sources += files('cli/commands' / command + '.c')
endforeach

timbre_cli = executable(
  'timbre', cli_sources,
  c_args: strict_args,
  dependencies: [libtimbre_static_dep, audio_dep, console_dep, proto_json_dep],
  install: true,
)

executable('example-verify', 'examples/verify.c', c_args: strict_args, dependencies: libtimbre_dep)
