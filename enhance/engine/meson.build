enhance_sources += files(
  'handle.c',
  'handover.c',
  'inspect.c',
  'plan.c',
  'process.c',
  'tracks.c',
)
