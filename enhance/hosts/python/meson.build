wanted = get_option('python').disable_auto_if(meson.is_subproject() or meson.is_cross_build())
python = import('python').find_installation(pure: false, required: wanted)
if python.found() and python.dependency(version: '>=3.11', required: wanted).found()
  subdir('speechenhance')
endif
