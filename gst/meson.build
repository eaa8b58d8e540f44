gst_dependencies = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-audio-1.0']
  gst_dependencies += dependency(name, version: '>=1.20')
endforeach
version_flag = '-DVERSION="@0@"'.format(meson.project_version())
# Our sources are LGPL; FFTW makes the binary GPL.
license_flag = '-DLICENSE="@0@"'.format(get_option('fft') == 'fftw' ? 'GPL' : 'LGPL')

element_static = static_library('element',
  'engine.c', 'gstspeechenhance.c', 'meter.c', 'outbox.c', 'packets.c', 'planar.c', 'presets.c',
  'properties.c', 'stream.c', 'timeline.c', 'transform.c', 'watchdog.c',
  c_args: '-DG_DISABLE_CAST_CHECKS', dependencies: [gst_dependencies, speechenhance_host_dep, libm],
  gnu_symbol_visibility: 'hidden', pic: true)
# For programs that register the element themselves, and so need no plugin path.
element_dep = declare_dependency(link_with: element_static, include_directories: '.',
  dependencies: [gst_dependencies, speechenhance_host_dep])
meson.override_dependency('gstspeechenhance', element_dep)

plugin = shared_module('gstspeechenhance', 'plugin.c',
  c_args: [version_flag, license_flag], dependencies: element_dep, gnu_symbol_visibility: 'hidden',
  install: true, install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_directory = meson.current_build_dir()
development = environment()
development.prepend('GST_PLUGIN_PATH', plugin_directory)
meson.add_devenv(development)
