project('perch', 'c', version: '0.1.0', license: 'MIT', meson_version: '>= 0.60',
        default_options: ['c_std=gnu17', 'buildtype=debugoptimized', 'warning_level=2', 'b_lto=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
                      '-DPERCH_VERSION="@0@"'.format(meson.project_version()),
                      '-Wno-missing-field-initializers', '-Wshadow', '-Wmissing-prototypes',
                      language: 'c')

libraries = [
  dependency('threads'),
  dependency('jansson'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  dependency('libtraceevent', include_type: 'system'),
  dependency('libzstd'),
  dependency('zlib'),
  cc.find_library('iberty'),
  cc.find_library('m'),
  cc.find_library('dl'),
]

subdir('src')
subdir('tests')

executable('perch', command_sources, dependencies: libperch_dep, install: true)
