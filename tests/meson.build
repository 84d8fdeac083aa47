unit_tests = [
  'arch',
  'arm64_scan',
  'comparing',
  'dwarf_expressions',
  'event',
  'growth',
  'json_and_tables',
  'layouts',
  'maps',
  'metric',
  'percent',
  'pool',
  'queue',
  'reader',
  'source_args',
  'sums',
  'symbol_search',
  'tracing',
  'unwind',
  'writer',
  'x86_scan',
]

cmocka = dependency('cmocka', required: false, disabler: true)
foreach name : unit_tests
  test(name, executable(name, 'unit' / name + '.c', dependencies: [core_dep, cmocka, libdw],
                        link_with: name == 'source_args' ? commands : [],
                        c_args: '-DPROJECT_ROOT="@0@"'.format(meson.project_source_root()),
                        build_by_default: false, override_options: ['werror=false']),
       timeout: 300)
endforeach

fuzz_targets = [
  'cfi',
  'elf',
  'event',
  'file',
  'jitdump',
  'map',
  'metric',
  'pipe',
  'tracepoint',
]

foreach name : fuzz_targets
  source = 'fuzz/targets' / name + '.c'
  settings = {'dependencies': core_dep, 'link_with': commands,
              'include_directories': 'fuzz', 'build_by_default': false,
              'override_options': ['werror=false']}
  if get_option('fuzz')
    executable('fuzz-' + name, source, link_args: '-fsanitize=fuzzer', kwargs: settings)
  else
    test('replay-' + name, executable('replay-' + name, source, 'fuzz/replay.c', kwargs: settings),
         args: meson.current_source_dir() / 'fuzz/findings' / name / '*', timeout: 300)
  endif
endforeach
