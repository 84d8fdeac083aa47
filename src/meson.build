library_sources = files(
  'abi/arch.c',
  'abi/attr.c',
  'abi/attr_name.c',
  'abi/attr_text.c',
  'abi/reading.c',
  'abi/record.c',
  'abi/sample.c',
  'base/arena.c',
  'base/bytes.c',
  'base/error.c',
  'base/file.c',
  'base/hash.c',
  'base/id_list.c',
  'base/notes.c',
  'base/output.c',
  'base/text.c',
  'base/vec.c',
  'base/work.c',
  'capture/control.c',
  'capture/counters.c',
  'capture/fallback.c',
  'capture/proc.c',
  'capture/refusal.c',
  'capture/site.c',
  'capture/target.c',
  'capture/workload.c',
  'data/recording.c',
  'metric/builtin.c',
  'profile/filter.c',
  'profile/time_ranges.c',
)

command_sources = files(
  'cli/command.c',
  'cli/commands/version.c',
  'cli/filter_options.c',
  'cli/main.c',
  'cli/options.c',
  'cli/progress.c',
)

source_root = include_directories('.')
libperch = static_library('perch', library_sources, dependencies: libraries,
                          include_directories: source_root, implicit_include_directories: false)
libperch_dep = declare_dependency(link_with: libperch, dependencies: libraries,
                                  include_directories: source_root)
