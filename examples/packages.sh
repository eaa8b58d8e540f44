# shellcheck shell=bash
# What each task needs, and a way to get it. Sourced by the other scripts.
# shellcheck disable=SC2034

PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

BUILD_PACKAGES=(gcc libc6-dev binutils ninja-build pkg-config python3-venv libfftw3-dev ladspa-sdk
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
  libavformat-dev libavcodec-dev libavutil-dev libswresample-dev libebur128-dev)
RUN_PACKAGES=(gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good)
TEST_PACKAGES=(gstreamer1.0-plugins-bad gstreamer1.0-libav pocketsphinx-testdata ffmpeg sox git g++
  libkissfft-dev libspeexdsp-dev python3-dev python3-gi gir1.2-gstreamer-1.0 pipewire wireplumber)
# From PyPI, at their latest releases. Debian's Meson does not know C23.
MESON='meson>=1.9'
TEST_TOOLS=('pytest>=9' 'numpy>=2' soundfile)

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

list_missing_elsewhere() {
  local name missing=()
  for name in cc python3 ninja pkg-config gst-launch-1.0; do
    command -v "$name" >/dev/null || missing+=("$name")
  done
  for name in fftw3f gstreamer-1.0 gstreamer-audio-1.0 libavformat libebur128; do
    pkg-config --exists "$name" 2>/dev/null || missing+=("the development files of $name")
  done
  [[ ${#missing[@]} -eq 0 ]] && return
  echo "Please install:" >&2
  printf '  %s\n' "${missing[@]}" >&2
  echo "On Debian, all that this task uses is: $*" >&2
  return 1
}

need_packages() {
  if ! command -v apt-get >/dev/null; then
    list_missing_elsewhere "$@"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  [[ ${#missing[@]} -eq 0 ]] && return
  echo "Installing missing packages: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3)
  as_root "${apt[@]}" update
  as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs into .venv, and puts that first in PATH. It sees the system's GStreamer bindings.
need_python_tools() {
  local venv=$PROJECT/.venv
  [[ -f $venv/pyvenv.cfg && -x $venv/bin/pip ]] || /usr/bin/python3 -m venv --system-site-packages "$venv"
  "$venv/bin/python" -m pip install -q --disable-pip-version-check "$@"
  export PATH=$venv/bin:$PATH
}

# Sets CC, unless it is set or cc is new enough.
need_compiler() {
  local name
  [[ -n ${CC:-} ]] && return
  for name in cc gcc-16 clang-22; do
    if "$name" -fsyntax-only -x c - <<<'_Static_assert(__GNUC__ >= 16 ||
#ifdef __clang__
      __clang_major__ >= 22 ||
#endif
      0, "");' 2>/dev/null; then
      [[ $name == cc ]] || export CC=$name
      return 0
    fi
  done
  command -v apt-get >/dev/null || return 0 # Meson says what is needed
  need_packages clang-22
  export CC=clang-22
}

# need_build_tools [PACKAGE...]
need_build_tools() {
  need_packages "${BUILD_PACKAGES[@]}" "$@"
  need_compiler
  need_python_tools "$MESON"
}

need_test_tools() {
  need_packages "${TEST_PACKAGES[@]}"
  need_python_tools "${TEST_TOOLS[@]}"
}

# configure BUILD [OPTION...]
configure() {
  local log
  log=$(meson setup --reconfigure "$1" "$PROJECT" "${@:2}" 2>&1) || {
    echo "$log" >&2
    return 1
  }
  grep WARNING <<<"$log" >&2 || true
}
