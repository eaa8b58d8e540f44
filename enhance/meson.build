enhance_include = include_directories('.')

# Each folder adds to these. Kernel sources are built once for each instruction set.
enhance_sources = []
kernel_sources = []
foreach folder : ['settings', 'stft', 'noise', 'snr', 'gain', 'guard', 'net', 'kernels', 'support', 'engine']
  subdir(folder)
endforeach
subdir('stft/fft_library')
has_pthreads = host_machine.system() not in ['windows', 'wasi', 'emscripten']
enhance_dependencies = [fft_dependencies, libm, has_pthreads ? dependency('threads') : []]

instruction_sets = {'baseline': []}
if host_machine.cpu_family() in ['x86', 'x86_64']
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
  if host_machine.cpu_family() == 'x86' and isa != 'baseline'
    flags += '-mfpmath=sse'
  endif
  kernel_libraries += static_library('kernels-' + isa,
    kernel_sources,
    # -O3 also where a distribution or a parent project chooses less: the loops depend on it.
    c_args: flags + ['-DENH_ISA=' + isa, '-O3', '-fno-math-errno', '-fno-trapping-math',
                     '-ffp-contract=fast'],
    gnu_symbol_visibility: 'hidden', pic: true)
endforeach

is_shared = get_option('default_library') != 'static'
enhance_static = static_library('enhance', enhance_sources, objects: fft_objects,
  c_args: ['-fno-math-errno', fft_arguments, is_shared ? '-DENH_BUILDING_DLL' : []],
  link_whole: kernel_libraries, dependencies: [enhance_dependencies, fft_headers],
  gnu_symbol_visibility: 'hidden', pic: true)

# Never unloaded, because FFTW's planner and our table cache outlive every stream.
enhance_link_args = cc.get_supported_link_arguments('-Wl,-z,nodelete')

# The soname changes when the ABI breaks, which `tests/check.sh abi` detects.
enhance_library = library('speechenhance',
  objects: enhance_static.extract_all_objects(recursive: true),
  dependencies: enhance_dependencies, link_args: enhance_link_args,
  version: '1.0.0', install: true)
install_headers('enhance.h', subdir: 'speechenhance')
import('pkgconfig').generate(enhance_library, name: 'speechenhance', subdirs: 'speechenhance',
  description: 'Single-microphone speech enhancement')
subdir('support/cmake')

speechenhance_dep = declare_dependency(link_with: enhance_library, include_directories: enhance_include)
meson.override_dependency('speechenhance', speechenhance_dep)

# The plugins, the command and the tests carry the library inside, so they work wherever they are put.
enhance_internal_dep = declare_dependency(link_with: enhance_static, link_args: enhance_link_args,
  include_directories: enhance_include, dependencies: enhance_dependencies)
# A host exports none of it, so two versions in one process stay apart.
speechenhance_host_dep = declare_dependency(dependencies: enhance_internal_dep,
  link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,libenhance.a'))
