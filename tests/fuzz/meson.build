daemon_dep = declare_dependency(sources: 'daemon.c', dependencies: server_dep)

fuzz_targets = []
foreach name, dependencies : {
  'messages': daemon_dep,
  'http': daemon_dep,
  'audiosocket': server_dep,
  'model': engine_dep,
  'lists': [corpus_dep, eval_dep],
  'recipes': server_dep,
}
  fuzz_targets += executable(
    'fuzz_' + name, 'fuzz_' + name + '.c',
    c_args: '-Wno-unused-parameter',
    link_args: '-fsanitize=fuzzer',
    dependencies: dependencies,
  )
endforeach
alias_target('fuzzers', fuzz_targets)
