folder = get_option('libdir') / 'cmake/speechenhance'
full_folder = get_option('prefix') / folder
if not is_shared
  library_file = 'libspeechenhance.a'
elif host_machine.system() == 'windows'
  library_file = 'libspeechenhance.dll.a'
else
  library_file = 'libspeechenhance.' + (host_machine.system() == 'darwin' ? 'dylib' : 'so')
endif

static_needs = fft_libraries + ['m'] + (has_pthreads ? ['pthread'] : [])
values = {
  'VERSION': meson.project_version(),
  'LIBRARY': library_file,
  'INCLUDE': fs.relative_to(get_option('prefix') / get_option('includedir'), full_folder),
  'NEEDS': is_shared ? '' : ';'.join(static_needs),
}
foreach name : ['speechenhance-config.cmake', 'speechenhance-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: values, format: 'cmake@',
                 install_dir: folder, install_tag: 'devel')
endforeach
