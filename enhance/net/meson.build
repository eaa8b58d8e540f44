enhance_sources += files(
  'bands.c',
  'model.c',
)
