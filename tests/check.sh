#!/bin/bash
# The stages of CI. Name any of the check_ functions below; docs/building.md describes them.
set -Eeuo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=examples/packages.sh
source examples/packages.sh
# shellcheck source=tests/cross.sh
source tests/cross.sh

# The slow unwinder sees through GLib, which leaks.supp needs.
WITH_GLIB=fast_unwind_on_malloc=0:malloc_context_size=8
LIBRARY_ALONE=(-Dgstreamer=false -Dcommand=disabled -Dladspa=disabled -Dpython=disabled)

sources() { git ls-files -- "$@"; }

# Under clang, so that both compilers see the code. FOLDER SANITISERS [OPTION...]
sanitised() {
  need_packages clang-22 libclang-rt-22-dev llvm-22
  # GLib's own allocator hands memory from thread to thread where no sanitiser can see.
  export G_SLICE=always-malloc
  CC=clang-22 configure "$1" -Dwerror=true -Db_sanitize="$2" -Db_lundef=false -Dbuildtype=debugoptimized \
    -Dpython=disabled "${@:3}"
}

asan_build() {
  sanitised build-asan address,undefined -Dfuzzers=true -Dladspa=enabled -Dc_args="['-fno-sanitize-recover=all',
    '-fsanitize=fuzzer-no-link', '-fsanitize-coverage-ignorelist=$PWD/tests/fuzz/unguided.txt']"
  ninja -C build-asan --quiet
  export LSAN_OPTIONS=suppressions=$PWD/tests/leaks.supp:print_suppressions=0
}

check_tests() { tests/run -Dwerror=true; }

# The last commit, installed in each way that the manual gives.
check_shipping() {
  need_test_tools
  need_python_tools 'cmake==4.4.*' # the oldest that the manual allows
  configure build
  ninja -C build --quiet gst/libgstspeechenhance.so
  python -B -m pytest -q -m shipping
}

# From here on a command that fails does not end the stage, but the stage fails.
keep_going() {
  set +e
  failed=
  trap 'failed=1' ERR
  trap 'exit "${failed:-$?}"' EXIT
}

check_lint() {
  need_packages clang-22 clang-format-22 clang-tidy-22 libclang-rt-22-dev jq shellcheck "${TEST_PACKAGES[@]}"
  need_python_tools --upgrade ruff mypy 'numpy>=2'
  keep_going
  sources '*.c' '*.h' | xargs clang-format-22 --dry-run --Werror
  sources '*.sh' tests/run .ci/run | xargs shellcheck -x
  ruff check -q
  ruff format -q --check
  mypy --strict enhance/hosts/python/speechenhance
  mypy enhance/train
  mypy tests/quality tests/bench examples
  # Kernels are checked as AVX2 alone, and not once for each instruction set.
  CC=clang-22 configure build-lint
  CC=clang-22 configure build-lint/kissfft -Dfft=kissfft -Dtests=false "${LIBRARY_ALONE[@]}"
  jq -s 'add | sort_by(.command | contains("ENH_ISA=avx2") | not) | unique_by(.file | sub("^[./]*"; ""))' \
    build-lint/{,kissfft/}compile_commands.json >build-lint/kissfft/all.json
  mv build-lint/kissfft/all.json build-lint/compile_commands.json
  sources '*.c' | xargs -P "$(nproc)" -n 1 clang-tidy-22 -p build-lint --quiet
}

# Prints the ABI of the shared library.
abi_build() {
  need_packages abigail-tools clang-22 >&2
  CC=clang-22 configure build-abi -Dbuildtype=debug -Dtests=false "${LIBRARY_ALONE[@]}"
  ninja -C build-abi --quiet >&2
  abidw --header-file enhance/enhance.h --drop-private-types --exported-interfaces-only --no-corpus-path \
    --no-comp-dir-path --no-show-locs --no-elf-needed --no-architecture --type-id-style hash build-abi/enhance/libspeechenhance.so
}

check_abi() {
  mkdir -p build-abi
  abi_build >build-abi/abi.xml
  abidiff --no-added-syms tests/data/abi.xml build-abi/abi.xml
}

check_abi_baseline() { abi_build >tests/data/abi.xml; }

check_asan() {
  need_test_tools
  asan_build
  keep_going
  meson test -C build-asan --print-errorlogs --suite library
  ASAN_OPTIONS=$WITH_GLIB meson test -C build-asan --print-errorlogs --suite element
  # Some tests measure memory, which a larger quarantine would swamp.
  ASAN_OPTIONS=quarantine_size_mb=8 SPEECHENHANCE_BUILD=$PWD/build-asan \
    python -B -m pytest -q tests/system/test_command*.py
}

check_tsan() {
  sanitised build-tsan thread -Dcommand=disabled
  TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1 meson test -C build-tsan --print-errorlogs stress
}

# GStreamer's own tracer, which knows buffers, events and objects.
check_leaks() {
  configure build
  GST_TRACERS=leaks GST_DEBUG=GST_TRACER:7 G_DEBUG=fatal-warnings meson test -C build --print-errorlogs --suite element
}

check_fuzz() {
  local source name
  asan_build
  keep_going
  for source in tests/fuzz/*.c; do
    name=$(basename "$source" .c)
    echo "-- $name"
    mkdir -p "build-asan/corpus/$name"
    "build-asan/tests/fuzz/fuzz-$name" -seed=1 -max_total_time="${FUZZ_SECONDS:-15}" -max_len=1024 -len_control=0 \
      -verbosity=0 -print_funcs=0 -print_final_stats=1 \
      -dict=tests/fuzz/words.dict -artifact_prefix=build-asan/ "build-asan/corpus/$name"
  done
}

check_aarch64() { test_on_linux arm64 aarch64-linux-gnu aarch64 little aarch64; }
check_i386() { test_on_linux i386 i686-linux-gnu x86 little i386; }
check_s390x() { test_on_linux s390x s390x-linux-gnu s390x big s390x; }
check_windows() { test_on_windows; }
check_wasm() { test_on_wasm; }

# The newest GStreamer on conda-forge. Needs micromamba.
check_conda() {
  local prefix=$PWD/build-conda/prefix
  [[ -d $prefix ]] || micromamba create -q -y -p "$prefix" -c conda-forge gstreamer gst-plugins-base gst-plugins-good glib zlib expat
  configure build-conda/build -Dwerror=true -Dcommand=disabled -Dpkg_config_path="$prefix/lib/pkgconfig" \
    -Dc_link_args="-Wl,-rpath,$prefix/lib"
  meson test -C build-conda/build --print-errorlogs --suite element
}

[[ $# -gt 0 ]] || set -- ""
for check; do
  if [[ $(type -t "check_$check") != function ]]; then
    echo "usage: $0 NAME..., from: $(compgen -A function check_ | cut -c7- | xargs)" >&2
    exit 2
  fi
done
need_build_tools "${RUN_PACKAGES[@]}"
results=() status=0
for check; do
  echo "== $check"
  start=$SECONDS before=$(git status --porcelain)
  # Not `if` or `||`, under which bash would ignore -e inside the check.
  set +e
  (
    set -e
    "check_$check"
  )
  code=$?
  set -e
  after=$(git status --porcelain)
  if [[ $check != abi_baseline && $after != "$before" ]]; then
    printf 'This stage changed the checkout:\n%s\n' "$after" >&2
    code=1
  fi
  if [[ $code -eq 0 ]]; then result=passed; else result=FAILED status=1; fi
  results+=("$check $result in $((SECONDS - start)) s")
done
printf '== %s\n' "${results[@]}"
[[ $status -eq 0 ]]
