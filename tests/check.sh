#!/bin/bash
# The checks beyond tests/run. Name any of: lint asan tsan leaks fuzz aarch64 conda
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=examples/packages.sh
source examples/packages.sh
need_packages "${BUILD_PACKAGES[@]}" "${RUN_PACKAGES[@]}"

# The slow unwinder sees through GLib, which leaks.supp needs.
WITH_GLIB=fast_unwind_on_malloc=0:malloc_context_size=8

sources() { git ls-files -- "$@"; }

# Under clang, so that both compilers see the code. FOLDER SANITISERS [OPTION...]
sanitised() {
  need_packages clang "libclang-rt-dev"
  # GLib's own allocator hands memory from thread to thread where no sanitiser can see.
  export G_SLICE=always-malloc
  CC=clang configure . "$1" -Dwerror=true -Db_sanitize="$2" -Db_lundef=false -Dbuildtype=debugoptimized "${@:3}"
}

asan_build() {
  sanitised build-asan address,undefined -Dfuzzers=true -Dc_args="-fsanitize=fuzzer-no-link -fno-sanitize-recover=all"
  meson compile -C build-asan
  export LSAN_OPTIONS=suppressions=$PWD/tests/leaks.supp:print_suppressions=0
}

check_lint() {
  need_packages clang-format-14 clang-tidy-14 shellcheck python3-venv libspeexdsp-dev libclang-rt-dev
  [[ -x .venv/bin/mypy ]] || { /usr/bin/python3 -m venv .venv && .venv/bin/pip install -q ruff mypy numpy; }
  configure . build
  sources '*.c' '*.h' | xargs clang-format-14 --dry-run --Werror
  sources '*.c' | xargs -P "$(nproc)" -n 1 clang-tidy-14 -p build --quiet \
    2> >(grep -v 'warnings\? generated' >&2)
  sources '*.sh' tests/run .ci/run | xargs shellcheck -x
  .venv/bin/ruff check -q
  .venv/bin/ruff format -q --check
  .venv/bin/mypy enhance/train
  .venv/bin/mypy tests/quality tests/bench examples
}

check_asan() {
  need_packages "${TEST_PACKAGES[@]}"
  asan_build
  meson test -C build-asan --print-errorlogs --suite library
  ASAN_OPTIONS=$WITH_GLIB meson test -C build-asan --print-errorlogs --suite element
  # Without leak detection, which would report on every plugin that the command loads.
  ASAN_OPTIONS=detect_leaks=0 GST_PLUGIN_PATH="" SPEECHENHANCE_BUILD=$PWD/build-asan \
    /usr/bin/python3 -B -m pytest -q -p no:cacheprovider tests/system/test_command*.py
}

check_tsan() {
  sanitised build-tsan thread
  TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1 meson test -C build-tsan --print-errorlogs stress
}

# GStreamer's own tracer, which knows buffers, events and objects.
check_leaks() {
  configure . build
  GST_TRACERS=leaks GST_DEBUG=GST_TRACER:7 G_DEBUG=fatal-warnings meson test -C build --print-errorlogs --suite element
}

check_fuzz() {
  asan_build
  for name in arguments calls files headers; do
    mkdir -p "build-asan/corpus/$name"
    ASAN_OPTIONS=$([[ $name == @(arguments|headers) ]] && echo "$WITH_GLIB") \
      "build-asan/tests/fuzz/fuzz-$name" -seed=1 -max_total_time="${FUZZ_SECONDS:-20}" -max_len=1024 -verbosity=0 \
      -dict=tests/fuzz/words.dict -artifact_prefix=build-asan/ "build-asan/corpus/$name"
  done
}

# Debian's arm64 FFTW is unpacked into the build folder, so that the system gains no architecture.
check_aarch64() {
  need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
  local root=$PWD/build-aarch64/root
  if [[ ! -d $root/usr ]]; then
    mkdir -p "$root/lists/partial"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root
      -o Dir::State::Lists="$root/lists" -o Dir::Cache="$root" -o Dir::State::Status=/dev/null)
    "${apt[@]}" update
    (cd "$root" && "${apt[@]}" download libfftw3-dev libfftw3-single3)
    for package in "$root"/*.deb; do dpkg-deb --extract "$package" "$root"; done
  fi
  cat >"$root/cross.ini" <<END
[binaries]
c = 'aarch64-linux-gnu-gcc'
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '/usr/aarch64-linux-gnu', '-E', 'LD_LIBRARY_PATH=$root/usr/lib/aarch64-linux-gnu']
[properties]
sys_root = '$root'
pkg_config_libdir = '$root/usr/lib/aarch64-linux-gnu/pkgconfig'
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
  configure . build-aarch64/build --cross-file "$root/cross.ini" -Dgstreamer=false -Dwerror=true
  meson test -C build-aarch64/build --print-errorlogs --timeout-multiplier 3
}

# The newest GStreamer on conda-forge. Needs micromamba.
check_conda() {
  local prefix=$PWD/build-conda/prefix
  [[ -d $prefix ]] || micromamba create -q -y -p "$prefix" -c conda-forge gstreamer gst-plugins-base gst-plugins-good fftw glib zlib expat
  for compiler in gcc clang; do
    CC=$compiler configure . "build-conda/$compiler" -Dwerror=true -Dpkg_config_path="$prefix/lib/pkgconfig" -Dc_link_args="-Wl,-rpath,$prefix/lib"
    meson test -C "build-conda/$compiler" --print-errorlogs
  done
}

for check; do
  echo "== $check"
  ("check_$check")
done
