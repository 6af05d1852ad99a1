project(
  'timbre', 'c',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
root_include = include_directories('.')
default_model_dir = get_option('prefix') / get_option('datadir') / 'timbre'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DTIMBRE_VERSION="@0@"'.format(meson.project_version()),
  '-fstack-protector-strong',
  '-fno-math-errno',
  language: 'c',
)

# The product is held to these; tests are not.
strict_args = [
  '-Wconversion', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2',
  '-Wundef', '-Wvla', '-Wwrite-strings', '-Wimplicit-fallthrough',
]

math_dep = cc.find_library('m')
threads_dep = dependency('threads')
crypto_dep = dependency('libcrypto', version: '>= 3.0')
inih_dep = dependency('inih')
jansson_dep = dependency('jansson')

subdir('common')
subdir('models')
subdir('proto')
subdir('server')
subdir('client')
subdir('deploy')
subdir('docs')
if get_option('tests')
  subdir('tests')
endif
