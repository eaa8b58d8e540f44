project('speechenhance', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>=1.9',
  # An older compiler falls back to C11 here, and so reaches the message below.
  default_options: ['c_std=c23,c11', 'buildtype=release', 'warning_level=2'])

cc = meson.get_compiler('c')
oldest = {'gcc': '16', 'clang': '22'}.get(cc.get_id(), '0')
# Apple numbers its clang differently, so there the features decide.
if ((host_machine.system() != 'darwin' and cc.version().version_compare('<' + oldest)) or
    not cc.compiles('constexpr int embeds = __STDC_EMBED_FOUND__;', args: '-std=c23', name: 'C23'))
  error('speechenhance is written in C23 and needs GCC 16 or clang 22, but the compiler is',
        cc.get_id(), cc.version() + '. Name a newer one in CC, such as CC=gcc-16 or CC=clang-22,',
        'and configure a new build folder.')
endif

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
