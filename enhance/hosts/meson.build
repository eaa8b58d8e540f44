# Each host is a thin layer on the public header.
if get_option('command').disable_auto_if(meson.is_subproject()).allowed()
  subdir('command')
endif
ladspa_dep = disabler()
if cc.has_header('ladspa.h', required: get_option('ladspa').disable_auto_if(meson.is_subproject()))
  subdir('ladspa')
endif
subdir('python')
