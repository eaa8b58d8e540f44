speexdsp = dependency('speexdsp', required: false)
if speexdsp.found()
  executable('bench-library', 'library.c', dependencies: [test_support_dep, speexdsp])
endif
if get_option('gstreamer')
  executable('bench-live', 'live.c', 'call.c', dependencies: [test_support_dep, element_dep])
  executable('bench-host', 'host.c', 'call.c', dependencies: [element_dep, ladspa_dep])
endif
