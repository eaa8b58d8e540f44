enhance_sources += files(
  'container.c',
  'error.c',
  'shared.c',
)
