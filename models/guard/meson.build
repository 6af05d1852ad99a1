guard_kernels = []
foreach isa, flags : isa_flags
  guard_kernels += static_library(
    'guard_' + isa, 'cues.c', 'marks.c', 'network.c', 'replay.c',
    c_args: kernel_args + flags,
    dependencies: base_dep,
  )
endforeach

gate_weights = custom_target(
  input: 'gate.weights',
  output: 'gate_weights.inc',
  command: ['sh', '-c', 'od -An -v -tu1 "$0" | sed -E "s/[0-9]+/&,/g"', '@INPUT@'],
  capture: true,
)

guard_dep = declare_dependency(
  link_with: static_library(
    'guard', 'fingerprint.c', 'gate.c', 'gate_model.c', 'quality.c', gate_weights,
    c_args: strict_args + ['-O3'],
    link_with: guard_kernels,
    dependencies: [simd_dep, crypto_dep, format_dep],
  ),
  dependencies: [simd_dep, crypto_dep, format_dep],
)
