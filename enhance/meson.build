enhance_include = include_directories('.')

# Each folder adds to these. Kernel sources are built once for each instruction set.
enhance_sources = []
kernel_sources = []
foreach folder : ['settings', 'stft', 'noise', 'snr', 'gain', 'net', 'kernels', 'support', 'engine']
  subdir(folder)
endforeach

# The planner's lock is in the threads library, which has no pkg-config file.
fftw = dependency('fftw3f', version: '>=3.3.5', static: get_option('static-fftw'))
fftw_threads = cc.find_library('fftw3f_threads', dirs: fftw.get_variable('libdir'),
                               static: get_option('static-fftw'))
enhance_dependencies = [fftw_threads, fftw, libm, dependency('threads')]

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'sse4': ['-msse4.1'],
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vnni', '-mfma',
               '-mprefer-vector-width=512'],
  }
elif host_machine.cpu_family() == 'aarch64' and host_machine.system() == 'linux'
  instruction_sets += {'dotprod': ['-march=armv8.2-a+dotprod']}
endif

kernel_libraries = []
foreach isa, flags : instruction_sets
  kernel_libraries += static_library('kernels-' + isa,
    kernel_sources,
    # -O3 also where a distribution or a parent project chooses less: the loops depend on it.
    c_args: flags + ['-DENH_ISA=' + isa, '-O3', '-fno-math-errno', '-fno-trapping-math',
                     '-ffp-contract=fast'],
    gnu_symbol_visibility: 'hidden', pic: true)
endforeach

enhance_static = static_library('enhance',
  enhance_sources, c_args: '-fno-math-errno',
  link_whole: kernel_libraries, dependencies: enhance_dependencies,
  gnu_symbol_visibility: 'hidden', pic: true)

# Never unloaded, because FFTW keeps pointers to its lock.
enhance_link_args = ['-Wl,-z,nodelete']
if get_option('static-fftw')
  enhance_link_args += '-Wl,--exclude-libs,libfftw3f.a:libfftw3f_threads.a'
endif

enhance_library = shared_library('speechenhance',
  link_whole: enhance_static, dependencies: enhance_dependencies, link_args: enhance_link_args,
  version: meson.project_version(), soversion: 0, install: true)
install_headers('enhance.h', subdir: 'speechenhance')
import('pkgconfig').generate(enhance_library, name: 'speechenhance', subdirs: 'speechenhance',
  description: 'Single-microphone speech enhancement')

speechenhance_dep = declare_dependency(link_with: enhance_library, include_directories: enhance_include)
meson.override_dependency('speechenhance', speechenhance_dep)
# The plugin and the tests carry the library inside, so they work wherever they are installed.
enhance_internal_dep = declare_dependency(link_with: enhance_static, link_args: enhance_link_args,
  include_directories: enhance_include, dependencies: enhance_dependencies)
