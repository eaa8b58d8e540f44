# Nothing of the user's is read or written.
test_environment = {
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'XDG_DATA_HOME': meson.current_build_dir() / 'home',
}
element_test_dependencies = [test_support_dep, element_dep, dependency('gstreamer-check-1.0'),
                             dependency('gstreamer-controller-1.0')]
harness = ['harness.c']
if get_option('b_sanitize') == 'thread'
  harness += 'glib_for_tsan.c'
endif
foreach name : ['contract', 'controls', 'flow', 'messages', 'presets', 'stress']
  test(name, executable('element-' + name, name + '.c', harness,
                        c_args: data_flag, dependencies: element_test_dependencies),
       env: test_environment + {'CK_FORK': 'no'}, suite: 'element', timeout: 600)
endforeach
