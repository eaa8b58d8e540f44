# A shared FFTW cannot be kept from its host, so that build has nothing to test here.
if get_option('fft') == 'fftw' and fft_libraries == [] and not meson.is_cross_build()
  host_fftw = [cc.find_library('fftw3f_threads', dirs: fftw_folder), fftw, libm]
  foreach linking, subject : {'shared': speechenhance_dep, 'static': enhance_internal_dep}
    test('fftw-host-' + linking,
         executable('fftw-host-' + linking, 'fftw_host.c', dependencies: [subject, host_fftw]),
         suite: 'library')
  endforeach
endif
