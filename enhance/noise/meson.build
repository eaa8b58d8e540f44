enhance_sources += files(
  'noise.c',
  'profile.c',
)
