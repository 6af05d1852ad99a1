peak_libraries = []
foreach isa, flags : isa_flags
  peak_libraries += static_library('peak_' + isa, 'peak.c', c_args: kernel_args + flags, dependencies: base_dep)
endforeach
executable('stages', 'stages.c', link_with: peak_libraries, dependencies: [audio_dep, trials_dep, ubm_training_dep])
executable('populate', 'populate.c', dependencies: server_dep)
executable('embed', 'embed.c', dependencies: network_training_dep)
executable('index_scores', 'index_scores.c', dependencies: [audio_dep, engine_dep])
