project('speechenhance', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>=1.9',
  default_options: ['c_std=c23', 'buildtype=release', 'warning_level=2'])

cc = meson.get_compiler('c')
fs = import('fs')
libm = cc.find_library('m', required: false)
add_project_arguments('-D_XOPEN_SOURCE=700', '-Wshadow', '-Wvla', '-Wmissing-prototypes', language: 'c')

subdir('enhance')
if get_option('gstreamer')
  subdir('gst')
endif
subdir('enhance/hosts')
if get_option('tests') and not meson.is_subproject()
  subdir('examples')
  subdir('tests')
endif
