enhance_sources += files(
  'snr.c',
)
