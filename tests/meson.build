data_flag = '-DTEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')
test_support_dep = declare_dependency(
  include_directories: 'support', dependencies: enhance_internal_dep,
  link_with: static_library('test-support', 'support/check.c', 'support/paths.c', 'support/signals.c',
    c_args: data_flag,
    include_directories: enhance_include))
executable('fingerprint', 'support/fingerprint.c', dependencies: test_support_dep)

subdir('library')
subdir('linking')
if get_option('gstreamer')
  subdir('element')
endif
subdir('bench')
subdir('fuzz')
