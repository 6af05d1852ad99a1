onnx_generated = custom_target(
  input: 'onnx.proto',
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

network_training_deps = [eval_dep, dependency('libprotobuf-c'), training_dep]
network_training_dep = declare_dependency(
  link_with: static_library(
    'network_training',
    'add.c', 'back_end_fit.c', 'byte_form.c', 'form.c', 'fusion.c', 'held_out.c', 'onnx_file.c',
    'quantise.c', 'ranges.c', 'repetition.c', 'rewrite.c',
    onnx_generated,
    c_args: strict_args + ['-O3'],
    dependencies: network_training_deps,
  ),
  sources: onnx_generated[1],
  dependencies: network_training_deps,
)
