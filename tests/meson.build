data_flag = '-DTEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')
test_support_dep = declare_dependency(
  include_directories: 'support', dependencies: enhance_internal_dep,
  link_with: static_library('test-support', 'support/check.c', 'support/signals.c',
    c_args: data_flag,
    include_directories: enhance_include))

foreach name : ['behaviour', 'files', 'gains', 'kernels', 'memory', 'multidim', 'streams']
  wrapped = name == 'memory' ? ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc'] : []
  test(name, executable('library-' + name, 'library' / name + '.c',
                        dependencies: test_support_dep, link_args: wrapped),
       suite: 'library', timeout: 600)
endforeach

speexdsp = dependency('speexdsp', required: false)
if speexdsp.found()
  executable('bench-library', 'bench/library.c', dependencies: [test_support_dep, speexdsp])
endif

if not get_option('gstreamer')
  subdir_done()
endif

# Nothing of the user's is read or written.
test_environment = {
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'XDG_DATA_HOME': meson.current_build_dir() / 'home',
}
element_test_dependencies = [test_support_dep, element_dep, dependency('gstreamer-check-1.0'),
                             dependency('gstreamer-controller-1.0')]
harness = ['element/harness.c']
if get_option('b_sanitize') == 'thread'
  harness += 'element/glib_for_tsan.c'
endif
foreach name : ['contract', 'controls', 'stress']
  test(name, executable('element-' + name, 'element' / name + '.c', harness,
                        c_args: data_flag, dependencies: element_test_dependencies),
       env: test_environment + {'CK_FORK': 'no'}, suite: 'element', timeout: 600)
endforeach

executable('bench-live', 'bench/live.c', dependencies: [test_support_dep, element_dep])

# Without libFuzzer they are still compiled, so that they cannot fall behind.
foreach name : ['arguments', 'calls', 'files', 'headers']
  build_target('fuzz-' + name, 'fuzz' / name + '.c', link_args: '-fsanitize=fuzzer',
               target_type: get_option('fuzzers') ? 'executable' : 'static_library',
               dependencies: [test_support_dep, command_dep])
endforeach
