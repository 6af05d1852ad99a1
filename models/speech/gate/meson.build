gate_kernels = []
foreach isa, flags : isa_flags
  gate_kernels += static_library(
    'gate_' + isa, 'cues.c', 'classifier.c',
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

gate_dep = declare_dependency(
  link_with: static_library(
    'gate', 'gate.c', 'gate_model.c', gate_weights,
    c_args: strict_args + ['-O3'],
    link_with: gate_kernels,
    dependencies: [crypto_dep, simd_dep],
  ),
  dependencies: [crypto_dep, simd_dep],
)
