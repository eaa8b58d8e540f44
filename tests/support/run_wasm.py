"""Runs a WASI program that may read some folders: run_wasm.py FOLDER[:FOLDER...] PROGRAM [ARGUMENT...]"""

import sys

import wasmtime

folders, *arguments = sys.argv[1:]
system = wasmtime.WasiConfig()
system.argv = arguments
for folder in folders.split(":"):
    system.preopen_dir(folder, folder)
system.inherit_stdout()
system.inherit_stderr()
store = wasmtime.Store()
store.set_wasi(system)
linker = wasmtime.Linker(store.engine)
linker.define_wasi()
program = linker.instantiate(store, wasmtime.Module.from_file(store.engine, arguments[0]))
try:
    program.exports(store)["_start"](store)
except wasmtime.ExitTrap as ending:
    sys.exit(ending.code)
