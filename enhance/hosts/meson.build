if get_option('command').allowed() and fs.exists('command/meson.build')
  subdir('command')
endif
