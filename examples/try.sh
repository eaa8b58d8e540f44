#!/bin/bash
# Builds speechenhance and cleans a file: try.sh [IN [OUT [OPTION...]]]
# With no file it cleans a LibriVox recording, with noise added.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=examples/packages.sh
source "$root/examples/packages.sh"
need_packages "${BUILD_PACKAGES[@]}" "${RUN_PACKAGES[@]}"
configure "$root" "$root/build" >/dev/null
ninja -C "$root/build" gst/libgstspeechenhance.so gst/tools/speech-enhance
command=$root/build/gst/tools/speech-enhance

if [[ $# -gt 0 ]]; then
  name=$(basename -- "$1")
  exec "$command" "${@:3}" -- "$1" "${2:-${name%.*}-clean.${name##*.}}"
fi

speech=/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav
if [[ ! -f $speech ]]; then
  echo "The sample, from Debian's pocketsphinx-testdata, is missing. Name a file of your own." >&2
  exit 1
fi
cd "$root/build"
gst-launch-1.0 -q audiomixer name=mix ! wavenc ! filesink location=noisy.wav \
  filesrc location="$speech" ! wavparse ! mix. \
  audiotestsrc wave=pink-noise volume=0.12 samplesperbuffer=1600 num-buffers=75 \
  ! audio/x-raw,format=S16LE,rate=16000,channels=1 ! mix.
"$command" --force noisy.wav clean.wav --spectrogram spectrogram.png
echo "Compare noisy.wav with clean.wav, or see spectrogram.png, in $PWD"
