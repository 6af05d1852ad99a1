soxr_dep = dependency('soxr')
sndfile_dep = dependency('sndfile')
file_deps = [dependency('libmpg123'), dependency('ogg'), sndfile_dep]

format_dep = declare_dependency(
  link_with: static_library('format', 'format.c', c_args: strict_args + ['-O3'], dependencies: base_dep),
)

# The daemon links only this half, so no file parser runs beside the voiceprints.
decoder_dep = declare_dependency(
  link_with: static_library(
    'decoder', 'decoder.c',
    c_args: strict_args,
    dependencies: [base_dep, format_dep, soxr_dep],
  ),
  dependencies: [base_dep, soxr_dep],
)

audio_dep = declare_dependency(
  link_with: static_library(
    'audio', 'container.c', 'ffmpeg.c', 'file.c', 'frames.c', 'mp3.c', 'ogg.c', 'reader.c',
    'source.c',
    c_args: strict_args,
    dependencies: [decoder_dep, file_deps],
  ),
  dependencies: [decoder_dep, file_deps],
)
