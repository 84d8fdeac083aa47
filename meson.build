project('perch', 'c', version: '0.1.0', license: 'MIT', meson_version: '>= 0.60',
        default_options: ['c_std=gnu17', 'buildtype=debugoptimized', 'warning_level=2', 'b_lto=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
                      '-DPERCH_VERSION="@0@"'.format(meson.project_version()),
                      '-Wno-missing-field-initializers', '-Wshadow', '-Wmissing-prototypes',
                      language: 'c')
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

recent_glibc = '''#include <malloc.h>
                  #include <sys/stat.h>
                  #include <unistd.h>
                  void *used[] = { gettid, mallopt, &((struct statx *)0)->stx_mnt_id };'''
if not cc.compiles(recent_glibc, args: '-D_GNU_SOURCE', name: 'a recent glibc')
  add_project_arguments('-include', meson.current_source_dir() / 'src/base/libc_gaps.h', language: 'c')
  # musl takes the size of a thread's stack from here, and otherwise gives it 128 KiB.
  add_project_link_arguments('-Wl,-z,stack-size=8388608', language: 'c')
endif

# Only for the constants in <dwarf.h>, and as an oracle in the tests.
libdw = dependency('libdw', include_type: 'system')
# These are loaded on first use, so only their headers are needed.
capstone = dependency('capstone', include_type: 'system')
ncurses = dependency('ncursesw', include_type: 'system')
add_project_arguments('-DPERCH_CAPSTONE_MAJOR="@0@"'.format(capstone.version().split('.')[0]), language: 'c')

common = [
  libdw.partial_dependency(compile_args: true),
  capstone.partial_dependency(compile_args: true),
  ncurses.partial_dependency(compile_args: true),
  dependency('threads'),
  cc.find_library('iberty'),
  cc.find_library('m'),
  cc.find_library('dl'),
]
# Without these two, Python's frames are read only from outside.
has_libbpf = cc.has_header_symbol('bpf/libbpf.h', 'bpf_object__next_program')
if get_option('static')
  libbpf_archive = cc.find_library('bpf', static: true, required: false)
  has_libbpf = has_libbpf and libbpf_archive.found()
endif
clang = find_program('clang', native: true, required: false)
ip_registers = {'x86_64': 16, 'aarch64': 32} # the ip's place in the registers that a BPF program gets
has_bpf = has_libbpf and clang.found() and host_machine.cpu_family() in ip_registers
if has_bpf
  add_project_arguments('-DPERCH_BPF', language: 'c')
endif
# Each pkg-config name, and the library's own.
linked = {'jansson': 'jansson', 'libelf': 'elf', 'liblzma': 'lzma', 'libzstd': 'zstd', 'zlib': 'z'}
# Without it, zlib inflates debug sections, at under half the speed.
if dependency('libdeflate', method: 'pkg-config', required: false).found()
  add_project_arguments('-DPERCH_LIBDEFLATE', language: 'c')
  linked += {'libdeflate': 'deflate'}
endif
headers = common
libraries = common
archives = common
if has_bpf and get_option('static')
  archives += libbpf_archive
endif
foreach package, name : linked
  found = dependency(package, include_type: 'system')
  # Not through pkg-config, which would add the private libraries of parts that perch does not use.
  archive = cc.find_library(name, static: true, required: get_option('static'))
  headers += found.partial_dependency(compile_args: true)
  libraries += found
  archives += archive.found() ? archive : found
endforeach
if get_option('static')
  add_project_arguments('-DPERCH_STATIC', language: 'c')
  add_project_link_arguments('-static', language: 'c')
  foreach name : ['capstone', 'ncursesw', 'tinfo', 'pfm']
    archives += cc.find_library(name, static: true)
  endforeach
endif

subdir('src')
subdir('tests')

# Loading the shared libraries would be a third of the run time of `perch stat true`.
links_archives = get_option('static') or not get_option('shared_dependencies')
# A loader that does not know packed relocations leaves them undone, and the program crashes.
packing = cc.has_header_symbol('elf.h', 'DT_RELR') ? ['-Wl,-z,pack-relative-relocs'] : []
executable('perch', link_whole: commands, link_with: core,
           dependencies: [headers, links_archives ? archives : libraries],
           link_args: cc.get_supported_link_arguments('-Wl,--gc-sections', packing),
           install: true)
meson.add_install_script('scripts/install-extras', meson.current_build_dir() / 'perch',
                         get_option('bindir'), get_option('datadir'), get_option('libexecdir'))
install_data('README.md', 'LICENSE', install_dir: get_option('datadir') / 'doc/perch')
install_subdir('docs', install_dir: get_option('datadir') / 'doc/perch')
install_subdir('examples', install_dir: get_option('datadir') / 'doc/perch')
