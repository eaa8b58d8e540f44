enhance_sources += files(
  'channel.c',
  'fft.c',
  'framing.c',
)
