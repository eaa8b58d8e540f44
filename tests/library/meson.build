names = ['behaviour', 'files', 'gains', 'guards', 'instruction_sets', 'kernels', 'memory', 'multidim', 'stages', 'streams']
names += ['network', 'settings']
# Those that take no more than seconds under an emulator.
quick = ['files', 'gains', 'instruction_sets', 'kernels', 'memory', 'network', 'settings']

foreach name : names
  if name == 'memory' and host_machine.system() == 'darwin'
    continue # its linker cannot wrap calls
  endif
  wrapped = name == 'memory' ? ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc'] : []
  test(name, executable('library-' + name, name + '.c',
                        dependencies: test_support_dep, link_args: wrapped),
       suite: name in quick ? ['library', 'quick'] : 'library', timeout: 600)
endforeach
