names = ['behaviour', 'files', 'gains', 'guards', 'instruction_sets', 'kernels', 'memory', 'multidim', 'stages', 'streams']
foreach name : ['network', 'settings']
  if fs.exists(name + '.c')
    names += name
  endif
endforeach

foreach name : names
  wrapped = name == 'memory' ? ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc'] : []
  test(name, executable('library-' + name, name + '.c',
                        dependencies: test_support_dep, link_args: wrapped),
       suite: 'library', timeout: 600)
endforeach
