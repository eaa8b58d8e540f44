enhance_sources += files(
  'settings.c',
)
