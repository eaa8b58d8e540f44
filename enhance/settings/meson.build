enhance_sources += files(
  'by_name.c',
  'presets.c',
  'settings.c',
  'table.c',
  'text.c',
  'version.c',
)
