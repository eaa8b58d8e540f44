enhance_sources += files(
  'held.c',
  'hum.c',
  'hum_lines.c',
  'keys.c',
  'link.c',
  'mute.c',
  'offset.c',
  'tones.c',
  'whine.c',
)
