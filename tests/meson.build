unit_tests = [
  'maps',
  'unwind',
]

cmocka = dependency('cmocka', required: false, disabler: true)
foreach name : unit_tests
  test(name, executable(name, 'unit' / name + '.c', dependencies: [libperch_dep, cmocka],
                        build_by_default: false, override_options: ['werror=false']),
       timeout: 300)
endforeach
