#!/bin/bash
# gst-launch recipes. Run one by name, such as: recipes.sh file noisy.wav clean.wav
# MICROPHONE and SPEAKER replace the default devices with other elements.
set -euo pipefail
read -ra microphone <<<"${MICROPHONE:-autoaudiosrc}"
read -ra speaker <<<"${SPEAKER:-autoaudiosink}"

# gst-launch parses its arguments again, so a file name travels as a descriptor, never as text.
with_files() {
  local input=$1 output=$2
  shift 2
  (
    set -o noclobber
    exec 3<"$input" 4>"$output"
    gst-launch-1.0 -q "$@"
  )
}

recipe_file() { # IN OUT.wav
  with_files "$1" "$2" filesrc location=/dev/fd/3 ! decodebin ! audioconvert ! speechenhance \
    ! audioconvert ! wavenc ! filesink location=/dev/fd/4
}

recipe_microphone() {
  gst-launch-1.0 -q "${microphone[@]}" ! audioconvert ! speechenhance ! audioconvert ! "${speaker[@]}"
}

recipe_video() { # IN.mp4 OUT.mkv, with H.264 video, which is copied
  with_files "$1" "$2" filesrc location=/dev/fd/3 ! qtdemux name=in \
    matroskamux name=out ! filesink location=/dev/fd/4 \
    in.video_0 ! queue ! h264parse ! out. \
    in.audio_0 ! queue ! decodebin ! audioconvert ! speechenhance ! audioconvert ! flacenc ! flacparse ! out.
}

recipe_rtp() { # PORT
  gst-launch-1.0 -q "${microphone[@]}" ! audioconvert ! speechenhance @preset=voip ! audioconvert \
    ! audioresample ! opusenc ! rtpopuspay ! udpsink host=127.0.0.1 port="$((10#$1))"
}

# The echo canceller comes first, since it needs the microphone's signal unchanged.
recipe_echo() {
  gst-launch-1.0 -q "${microphone[@]}" ! audioconvert ! audioresample ! audio/x-raw,rate=48000,channels=1 \
    ! webrtcdsp noise-suppression=false gain-control=false ! audioconvert ! speechenhance @preset=voip \
    ! audioconvert ! webrtcechoprobe ! "${speaker[@]}"
}

if [[ $# -eq 0 || $(type -t "recipe_$1") != function ]]; then
  echo "usage: $0 file IN OUT.wav | microphone | video IN.mp4 OUT.mkv | rtp PORT | echo" >&2
  exit 2
fi
"recipe_$1" "${@:2}"
