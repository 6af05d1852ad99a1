replay_kernels = []
foreach isa, flags : isa_flags
  replay_kernels += static_library(
    'replay_' + isa, 'frame_hash.c', 'alignment.c', c_args: kernel_args + flags, dependencies: base_dep,
  )
endforeach

replay_dep = declare_dependency(
  link_with: static_library(
    'replay', 'fingerprint.c',
    c_args: strict_args + ['-O3'],
    link_with: replay_kernels,
    dependencies: caller_dep,
  ),
  dependencies: caller_dep,
)
