unit_tests = [
  'comparing',
  'event',
  'layouts',
  'maps',
  'metric',
  'percent',
  'reader',
  'sums',
  'symbol_search',
  'unwind',
  'writer',
]

cmocka = dependency('cmocka', required: false, disabler: true)
foreach name : unit_tests
  test(name, executable(name, 'unit' / name + '.c', dependencies: [core_dep, cmocka],
                        c_args: '-DPROJECT_ROOT="@0@"'.format(meson.project_source_root()),
                        build_by_default: false, override_options: ['werror=false']),
       timeout: 300)
endforeach
