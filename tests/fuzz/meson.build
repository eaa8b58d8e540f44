fuzzers = {'calls': [], 'files': [], 'plugin': ladspa_dep}
if is_variable('command_dep')
  fuzzers += {'arguments': command_dep, 'headers': command_dep}
endif

# Without libFuzzer they are still compiled, so that they cannot fall behind.
foreach name, subject : fuzzers
  build_target('fuzz-' + name, name + '.c', link_args: '-fsanitize=fuzzer',
               target_type: get_option('fuzzers') ? 'executable' : 'static_library',
               dependencies: [test_support_dep, subject])
endforeach
