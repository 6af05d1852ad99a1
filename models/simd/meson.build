# A kernel file is compiled once for each of these, with kernel_args.
isa_flags = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  isa_flags += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512bw', '-mavx512vl', '-mavx512dq', '-mfma'],
  }
endif
kernel_args = strict_args + ['-O3', '-ffp-contract=fast']

kernel_sources = files(
  'analysis.c', 'gaussians.c', 'nibbles.c', 'offsets.c', 'products.c', 'spectrum.c',
)
kernel_libraries = []
foreach isa, flags : isa_flags
  kernel_libraries += static_library(
    'kernels_' + isa, kernel_sources, c_args: kernel_args + flags, dependencies: base_dep,
  )
endforeach

simd_dep = declare_dependency(
  link_with: [kernel_libraries, static_library(
    'simd', 'fft_plan.c', 'isa.c', c_args: strict_args, dependencies: base_dep,
  )],
  dependencies: base_dep,
)
