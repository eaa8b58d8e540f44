# shellcheck shell=bash
# The Debian packages behind each task, and a way to get them. Sourced by the other scripts.
# shellcheck disable=SC2034

BUILD_PACKAGES=(gcc libc6-dev meson ninja-build pkg-config libfftw3-dev libgstreamer1.0-dev
  libgstreamer-plugins-base1.0-dev)
RUN_PACKAGES=(gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good
  gstreamer1.0-plugins-bad gstreamer1.0-libav pocketsphinx-testdata)
TEST_PACKAGES=(ffmpeg git libspeexdsp-dev python3-pytest python3-numpy python3-gi gir1.2-gstreamer-1.0
  pulseaudio pulseaudio-utils)

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

list_missing_elsewhere() {
  local name missing=()
  for name in cc meson ninja pkg-config gst-launch-1.0; do
    command -v "$name" >/dev/null || missing+=("$name")
  done
  for name in fftw3f gstreamer-1.0 gstreamer-audio-1.0; do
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
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure SOURCE BUILD [OPTION...]
configure() {
  [[ -f $2/build.ninja ]] || meson setup "$2" "$1" "${@:3}"
}
