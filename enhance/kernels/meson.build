enhance_sources += files('select.c')
kernel_sources += files('estimate.c', 'gain.c', 'guard.c', 'network.c', 'samples.c', 'spectrum.c')
