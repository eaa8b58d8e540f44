executable('library', 'library.c', dependencies: speechenhance_dep)
if get_option('gstreamer')
  foreach name : ['player', 'voip-receiver', 'voip-sender']
    executable(name, name + '.c', dependencies: gst_dependencies)
  endforeach
endif
