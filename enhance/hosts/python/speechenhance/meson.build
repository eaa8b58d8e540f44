# The build folder holds the whole package, so that the tests and the evaluation can import it there.
package = files('__init__.py', '_enhancer.py', '_native.pyi', '_settings.py', 'py.typed', 'research.py')
foreach file : package
  fs.copyfile(file)
endforeach

python.extension_module('_native', 'handle.c', 'module.c', limited_api: '3.11',
  dependencies: speechenhance_host_dep, subdir: 'speechenhance',
  install: wanted.enabled(), install_tag: 'python-runtime') # the only tag that the wheel takes
if wanted.enabled()
  python.install_sources(package, subdir: 'speechenhance')
endif
