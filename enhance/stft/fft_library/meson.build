# Sets the fft_ variables. fft_libraries names what a program must add to a static libspeechenhance.
enhance_sources += files(get_option('fft') + '.c')
fft_arguments = []
fft_headers = []
fft_objects = []

if get_option('fft') == 'kissfft'
  fft_dependencies = [dependency('kissfft-float')]
  fft_libraries = ['kissfft-float']
  subdir_done()
endif

fftw = dependency('fftw3f', version: '>=3.3.6')
fftw_folder = fftw.get_variable('libdir')
fftw_archive = fftw_folder / 'libfftw3f.a'
objcopy = find_program('objcopy', required: false)

# A shared FFTW has one planner for the whole process. The host's fftwf_plan_with_nthreads() would
# slow our transforms, and its fftwf_cleanup() would free them.
if (get_option('static-fftw') != 'false' and objcopy.found() and fs.exists(fftw_archive) and
    cc.links('void fftwf_plan_dft_1d(void); void plan(void) { fftwf_plan_dft_1d(); }',
             args: ['-shared', '-fPIC', '-Wl,--exclude-libs,ALL,-z,text', fftw_archive],
             name: 'static FFTW in a shared library'))
  # One object, in which only the three calls that we make are global, and those are renamed.
  # That holds even when a program links us statically beside an FFTW of its own.
  wanted = []
  renamed = []
  foreach call : ['fftwf_plan_dft_1d', 'fftwf_execute_dft', 'fftwf_destroy_plan']
    wanted += '-Wl,-u,' + call
    renamed += '--redefine-sym=@0@=enh_@0@'.format(call)
  endforeach
  whole = custom_target(input: fftw_archive, output: 'whole-fftw.o',
    command: [cc.cmd_array(), '-r', '-nostdlib', wanted, '@INPUT@', '-o', '@OUTPUT@'])
  # The linker merges i386's thunks with ours by name.
  fft_objects = custom_target(input: whole, output: 'private-fftw.o',
    command: [objcopy, renamed, '--wildcard', '--keep-global-symbol=enh_*',
              '--keep-global-symbol=__x86.get_pc_thunk.*', '@INPUT@', '@OUTPUT@'])
  fft_arguments = '-DENH_PRIVATE_FFTW'
  fft_headers = fftw.partial_dependency(compile_args: true, includes: true)
  fft_dependencies = []
  fft_libraries = []
  subdir_done()
endif

needs = 'A private FFTW needs objcopy, and @0@ built with -fPIC.'.format(fftw_archive)
if get_option('static-fftw') == 'true'
  error(needs)
elif get_option('static-fftw') == 'auto'
  warning(needs, 'Using the shared one: programs that load speechenhance must not call',
          'fftwf_cleanup() or fftwf_plan_with_nthreads(). -Dfft=kissfft has no such limit.')
endif
# The planner's lock is in the threads library, which has no pkg-config file.
fft_dependencies = [cc.find_library('fftw3f_threads', dirs: fftw_folder), fftw]
fft_libraries = ['fftw3f_threads', 'fftw3f']
