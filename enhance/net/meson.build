enhance_sources += files(
  'bands.c',
  'learned.c',
  'model.c',
)
