#!/bin/bash
# Builds speechenhance and cleans a file with the large model: try.sh [IN [OUT [OPTION...]]]
# With no file it makes a noisy sample, and cleans that with the element and with the command.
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
  exec "$command" "${@:3}" -- "$1" "${2:-${name%.*}-clean.${name##*.}}"
fi

# A voice recorded at 48 kHz, and a recording of a 3D printer.
need_packages alsa-utils sonic-pi-samples sox
voice=(/usr/share/sounds/alsa/{Front_Left,Front_Center,Front_Right,Rear_Left,Rear_Right}.wav)
noise=/usr/share/sonic-pi/samples/loop_3d_printer.flac
if [[ ! -f ${voice[0]} || ! -f $noise ]]; then
  echo "The samples, from Debian's alsa-utils and sonic-pi-samples, are missing. Name a file of your own." >&2
  exit 1
fi
mkdir -p "$build/try"
cd "$build/try"
sox "${voice[@]}" voice.wav pad 1
sox -R "$noise" noise.wav channels 1 rate 48000 repeat 1 trim 0 "$(soxi -D voice.wav)"
sox -R --combine mix -v 0.8 voice.wav -v 0.5 noise.wav noisy.wav

echo "The element, as it runs live (the small model, 20 ms of latency):"
export GST_PLUGIN_PATH=$build/gst
(
  set -x
  gst-launch-1.0 -q filesrc location=noisy.wav ! wavparse ! speechenhance ! wavenc ! filesink location=element.wav
)
echo "The command (the large model):"
"$command" --force noisy.wav command.wav --spectrogram spectrogram.png

echo "The noise in the first second, before the voice starts:"
for name in noisy element command; do
  sox "$name.wav" -n trim 0.2 0.7 stats 2>&1 | awk -v name="$name.wav" '/^RMS lev/ { printf "  %-12s %s dBFS\n", name, $4 }'
done
echo "Listen to these three, or see spectrogram.png, in $PWD"
