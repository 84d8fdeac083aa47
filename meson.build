project('perch', 'c', version: '0.1.0', license: 'MIT', meson_version: '>= 0.60',
        default_options: ['c_std=gnu17', 'buildtype=debugoptimized', 'warning_level=2', 'b_lto=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
                      '-DPERCH_VERSION="@0@"'.format(meson.project_version()),
                      '-Wno-missing-field-initializers', '-Wshadow', '-Wmissing-prototypes',
                      language: 'c')

# These are loaded on first use, so only their headers are needed.
capstone = dependency('capstone', include_type: 'system')
ncurses = dependency('ncursesw', include_type: 'system')
add_project_arguments('-DPERCH_CAPSTONE_MAJOR="@0@"'.format(capstone.version().split('.')[0]), language: 'c')

libraries = [
  capstone.partial_dependency(compile_args: true),
  ncurses.partial_dependency(compile_args: true),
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
