ladspa_folder = get_option('libdir') / 'ladspa'
ladspa_plugin = shared_module('speechenhance', 'plugin.c', 'ports.c', name_prefix: '',
  c_args: '-DLICENCE="@0@"'.format(get_option('fft') == 'fftw' ? 'GPL' : 'LGPL'),
  dependencies: speechenhance_host_dep, gnu_symbol_visibility: 'hidden',
  install: true, install_dir: ladspa_folder)
# For the fuzzer and the benchmark.
ladspa_dep = declare_dependency(objects: ladspa_plugin.extract_all_objects(recursive: false),
  dependencies: speechenhance_host_dep)

# It names the plugin by its whole path, because PipeWire searches only the system's folders.
configure_file(input: 'speechenhance-microphone.conf.in', output: 'speechenhance-microphone.conf',
  configuration: {'PLUGIN': (get_option('prefix') / ladspa_folder / 'speechenhance.so').replace('"', '\\"')},
  install_dir: get_option('datadir') / 'speechenhance')
