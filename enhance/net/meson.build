enhance_sources += files('bands.c', 'learned.c', 'model.c', 'model_file.c')
kernel_sources += files('../kernels/network_bands.c', '../kernels/network_refiner.c')
