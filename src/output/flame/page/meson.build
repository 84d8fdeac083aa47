flame_page = custom_target(
  'flame-page',
  input: 'page.html',
  output: 'flame_page.c',
  depfile: 'flame_page.d',
  command: [find_program('embed.py'), '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
)
