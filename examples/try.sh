#!/bin/bash
# Builds speechenhance and cleans a file with the large model: try.sh [IN [OUT [OPTION...]]]
# With no file it cleans a real recording, with the command and then with the element.
set -euo pipefail
# shellcheck source=examples/packages.sh
source "$(dirname "$0")/packages.sh"
build=${SPEECHENHANCE_BUILD:-$PROJECT/build}
command=$build/enhance/hosts/command/speech-enhance
need_build_tools "${RUN_PACKAGES[@]}"
configure "$build" -Dcommand=enabled
ninja -C "$build" --quiet gst/libgstspeechenhance.so "${command#"$build"/}"

if [[ $# -gt 0 ]]; then
  name=$(basename -- "$1")
  [[ $name == *.* ]] || name+=.wav
  exec "$command" "${@:3}" -- "$1" "${2:-${name%.*}-clean.${name##*.}}"
fi

need_packages forensics-samples-files ffmpeg
recording=/usr/share/forensics-samples/original-files/movie2/movie-hello.mp4
if [[ ! -f $recording ]]; then
  echo "The sample, from Debian's forensics-samples-files, is missing. Name a file of your own." >&2
  exit 1
fi
echo "The sample is a screencast at 48 kHz: a voice, with typing, hum and hiss."
echo "It is by Joao Eriberto Mota Filho, under CC-BY-SA-4.0."
mkdir -p "$build/try"
cd "$build/try"
ffmpeg -nostdin -v error -y -i "$recording" noisy.wav

export PATH=${command%/*}:$PATH GST_PLUGIN_PATH=$build/gst
show() { (set -x && "$@"); }
echo $'\nThe command, which uses the large model:'
show speech-enhance --force noisy.wav large.wav --spectrogram spectrogram.png
echo $'\nThe element, which uses the small model, with 20 ms of latency:'
show gst-launch-1.0 -q filesrc location=noisy.wav ! wavparse ! speechenhance ! wavenc ! filesink location=small.wav

level() { # FILE START END
  ffmpeg -nostdin -i "$1" -af "atrim=$2:$3,volumedetect" -f null - 2>&1 | awk '/mean_volume/ { print $(NF - 1) }'
}
printf '\n%-12s %8s %8s %8s\n' 'Level, dBFS' Voice Typing Pause
for name in noisy.wav large.wav small.wav; do
  printf '%-12s %8s %8s %8s\n' $name "$(level $name 0.9 1.7)" "$(level $name 3.3 5.5)" "$(level $name 7 8)"
done
printf '\nListen to these three, or see spectrogram.png, in %s\n' "$PWD"
