# libperch, shared and static, from the objects that the command is linked from.
api_objects = core.extract_objects('api/counters.c', 'api/error.c', 'api/fields.c', 'api/reader.c',
                                   'api/sample.c', 'api/sampler.c')
version_script = meson.current_source_dir() / 'libperch.map'
# A build without LTO is for development, and makes them on request: ninja libraries.
is_release = get_option('b_lto')

shared = shared_library('perch', objects: api_objects, dependencies: core_dep, version: '1.0.0',
                        link_args: '-Wl,--version-script=' + version_script,
                        link_depends: version_script,
                        # clang leaves a sanitizer's runtime to the program.
                        override_options: get_option('b_sanitize') == 'none' ? [] : ['b_lundef=false'],
                        build_by_default: is_release, install: true)

lto_arguments = []
if get_option('b_lto')
  lto_arguments = cc.get_id() == 'gcc' ? ['-flto=auto', '-flinker-output=nolto-rel'] : ['-flto']
endif
archive = custom_target('libperch.a', input: [api_objects, core], output: 'libperch.a',
                        command: [find_program('make-archive'), '@OUTPUT@', cc.cmd_array(),
                                  lto_arguments, '@INPUT@', '-liberty'],
                        build_by_default: is_release, install: true, install_dir: get_option('libdir'))
alias_target('libraries', shared, archive)

# Named one by one: their own .pc files would bring in libraries that perch does not use.
private_libraries = []
foreach package, name : linked
  private_libraries += '-l' + name
endforeach
import('pkgconfig').generate(name: 'libperch', description: 'Count and sample events, and read and write perf.data',
                             libraries: ['-L${libdir}', '-lperch'],
                             libraries_private: private_libraries + ['-lm', '-ldl', '-pthread'])
install_subdir(meson.project_source_root() / 'include/perch', install_dir: get_option('includedir'))
