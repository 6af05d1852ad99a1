protobuf_dep = dependency('libprotobuf-c')

proto_generated = custom_target(
  input: 'timbre.proto',
  output: ['timbre.pb-c.c', 'timbre.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

# Hidden symbols, so that a program may link libtimbre beside its own copy of the schema.
proto_dep = declare_dependency(
  link_with: static_library(
    'proto', 'wire.c', proto_generated,
    c_args: strict_args,
    gnu_symbol_visibility: 'hidden',
    dependencies: [base_dep, protobuf_dep, cc.find_library('unistring')],
  ),
  sources: proto_generated[1],
  dependencies: [base_dep, protobuf_dep],
)

proto_json_dep = declare_dependency(
  link_with: static_library('json', 'json.c', 'json_input.c', 'json_schema.c', c_args: strict_args, dependencies: [proto_dep, jansson_dep]),
  dependencies: [proto_dep, jansson_dep],
)

install_data('timbre.proto', install_dir: get_option('datadir') / 'timbre')
