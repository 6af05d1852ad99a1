subdir('lib')

cli_sources = files(
  'cli/bulk.c', 'cli/feed.c', 'cli/json.c', 'cli/main.c', 'cli/new_file.c', 'cli/output.c',
  'cli/roster.c', 'cli/session.c', 'cli/slips.c', 'cli/verdict.c',
  'cli/bench/load.c', 'cli/bench/pbx.c', 'cli/bench/report.c', 'cli/bench/voices.c',
)
foreach command : [
  'audit', 'backup', 'bench', 'credential', 'delete', 'enroll', 'identify', 'key', 'list', 'models',
  'opt_out', 'reload', 'show', 'status', 'unlock', 'verify', 'watchlist',
]
  cli_sources += files('cli/commands' / command + '.c')
endforeach

timbre_cli = executable(
  'timbre', cli_sources,
  c_args: strict_args,
  dependencies: [libtimbre_static_dep, audio_dep, console_dep, jansson_dep],
  install: true,
)

executable('example-verify', 'examples/verify.c', c_args: strict_args, dependencies: libtimbre_dep)
