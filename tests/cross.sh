# shellcheck shell=bash
# The library's tests on other platforms. Sourced by check.sh. Debian's cross GCCs do not know C23,
# so clang builds with their C libraries.

# Runs apt-get in FOLDER with lists of its own, so that the system gains no architecture and no source.
# private_apt FOLDER ARCHITECTURE deb|deb-src ARGUMENT...
private_apt() {
  local lists=$1/apt
  mkdir -p "$lists/partial"
  as_root apt-get update -qq # the system's lists name the mirror
  # shellcheck disable=SC2016
  apt-get indextargets --format "$3"' [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) main' \
    'Label: Debian' 'Identifier: Packages' | sort -u >"$1/sources.list"
  local apt=(apt-get -qq -o APT::Architecture="$2" -o APT::Architectures="$2" -o APT::Sandbox::User=root
    -o Dir::Etc::SourceList="$1/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o Dir::State::Lists="$lists" -o Dir::Cache="$lists" -o Dir::State::Status=/dev/null)
  "${apt[@]}" update
  (cd "$1" && "${apt[@]}" "${@:4}")
}

# Requires each level that COMMAND prints to be within 1 dB of this machine's. COMMAND...
sounds_as_here() {
  configure build
  ninja -C build --quiet tests/fingerprint
  paste <(build/tests/fingerprint) <("$@" | tr -d '\r') | awk '
    $1 != $3 || $4 !~ /^-?[0-9]/ || ($2 - $4) ^ 2 > 1 { print "differs: " $0; wrong++ }
    END { print NR " levels compared"; exit wrong || NR == 0 }'
}

# Runs the programs with the array `runner`. FOLDER TRIPLE SYSTEM FAMILY ENDIAN [OPTION...]
cross_test() {
  need_packages pocketsphinx-testdata
  cat >"$1/cross.ini" <<END
[binaries]
c = ['${CLANG:-clang-22}', '--target=$2']
ar = 'llvm-ar-22'
objcopy = '$2-objcopy'
strip = 'llvm-strip-22'
pkg-config = 'pkg-config'
exe_wrapper = [$(printf "'%s'," "${runner[@]}")]
[properties]
needs_exe_wrapper = true
sys_root = '$1/root'
pkg_config_libdir = '$1/root/pkgconfig'
[host_machine]
system = '$3'
cpu_family = '$4'
cpu = '$4'
endian = '$5'
END
  configure "$1/build" --cross-file "$1/cross.ini" -Dwerror=true "${LIBRARY_ALONE[@]}" "${@:6}"
  ninja -C "$1/build" --quiet -k 0
  local suite=library program=$1/build/tests/fingerprint
  [[ ${runner[0]} == qemu-* && -z ${ALL_TESTS:-} ]] && suite=quick
  [[ $3 == windows ]] && program+=.exe
  sounds_as_here "${runner[@]}" "$program"
  meson test -C "$1/build" --print-errorlogs --timeout-multiplier 6 --suite $suite
}

# test_on_linux DEBIAN_ARCHITECTURE TRIPLE FAMILY ENDIAN QEMU
test_on_linux() {
  need_packages clang-22 llvm-22 qemu-user "libc6-dev-$1-cross" "libgcc-12-dev-$1-cross" "binutils-$2"
  local folder=$PWD/build-$5 package
  if [[ ! -e $folder/root/pkgconfig ]]; then
    private_apt "$folder" "$1" deb download libfftw3-dev
    for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$folder/root"; done
    ln -s "$folder"/root/usr/lib/*/pkgconfig "$folder/root/"
  fi
  local runner=("qemu-$5" -L "/usr/$2") loader=/usr/$2/lib/ld-linux.so.2
  if "$loader" --version &>/dev/null; then # x86-64 runs i386 programs itself
    runner=("$loader" --library-path "/usr/$2/lib")
  fi
  cross_test "$folder" "$2" linux "$3" "$4" -Dstatic-fftw=true
}

# For a platform that Debian has neither FFT for, from the source package. FOLDER TRIPLE
build_kissfft() {
  [[ -e $1/root/pkgconfig ]] && return
  local root=$1/root
  private_apt "$1" amd64 deb-src source --download-only kissfft
  mkdir -p "$root/kissfft"
  tar -xf "$1"/kissfft_*.orig.tar.* -C "$root/kissfft" --strip-components=1
  clang-22 --target="$2" -O2 -c "$root/kissfft/kiss_fft.c" -o "$root/kiss_fft.o"
  llvm-ar-22 rcs "$root/kissfft/libkissfft-float.a" "$root/kiss_fft.o"
  mkdir "$root/pkgconfig"
  printf '%s\n' 'Name: kissfft' 'Description: FFT' 'Version: 131' 'Cflags: -I/kissfft' \
    'Libs: -L/kissfft -lkissfft-float' >"$root/pkgconfig/kissfft-float.pc"
}

test_on_windows() {
  need_packages clang-22 llvm-22 gcc-mingw-w64-x86-64-win32 wine wine64
  local folder=$PWD/build-windows triple=x86_64-w64-mingw32 runner=(wine)
  build_kissfft "$folder" $triple
  export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
  trap 'wineserver --wait' EXIT
  wineboot --init
  cross_test "$folder" $triple windows x86_64 little -Dfft=kissfft
}

test_on_wasm() {
  need_packages clang-22 llvm-22 lld-22 libclang-rt-22-dev-wasm32 wasi-libc
  need_python_tools wasmtime
  local folder=$PWD/build-wasm triple=wasm32-wasi runner=(python "$PWD/tests/support/run_wasm.py" "$PWD:/usr/share")
  build_kissfft "$folder" $triple
  # Meson groups libraries, which wasm-ld refuses, and clang deprecates the name of Debian's target.
  cat >"$folder/clang" <<'END'
#!/bin/bash
exec clang-22 -Wno-deprecated "${@/#-Wl,--*-group/}"
END
  chmod +x "$folder/clang"
  CLANG=$folder/clang cross_test "$folder" $triple wasi wasm32 little \
    -Dfft=kissfft -Ddefault_library=static -Dc_args=-msimd128 -Dc_link_args=-Wl,-z,stack-size=8388608
}
