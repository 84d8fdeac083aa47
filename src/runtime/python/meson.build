native_triplet = run_command(clang, '-print-multiarch', check: false).stdout().strip()
python_object = custom_target(
  'python-bpf',
  input: 'walk.bpf.c',
  output: 'walk.bpf.o',
  depfile: 'walk.bpf.d',
  # -g gives the BTF by which libbpf knows the maps and functions.
  command: [clang, '-target', 'bpfel', '-ffreestanding', '-O2', '-g', '-Wall', '-MD', '-MF', '@DEPFILE@',
            '-DIP_REGISTER=@0@'.format(ip_registers[host_machine.cpu_family()]),
            '-I', meson.project_source_root() / 'src',
            '-idirafter', '/usr/include' / native_triplet, '-c', '@INPUT@', '-o', '@OUTPUT@'],
)
library_sources += custom_target(
  'python-bpf-array',
  input: python_object,
  output: 'python_object.c',
  command: [find_program('embed_object.py'), '@INPUT@', '@OUTPUT@'],
)
