#!/usr/bin/python3
"""Plays a file, changes the strength every second, and prints the element's levels."""

import argparse
import itertools

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

STRENGTHS_DB = (0, 10, 30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--sink", default="autoaudiosink")
    arguments = parser.parse_args()
    Gst.init([])
    pipeline = Gst.parse_launch(
        "filesrc name=file ! decodebin ! audioconvert"
        " ! speechenhance name=enhancer post-messages=true interval=1000000000"
        f" ! audioconvert ! audioresample ! {arguments.sink}"
    )
    pipeline.get_by_name("file").set_property("location", arguments.file)
    enhancer = pipeline.get_by_name("enhancer")
    strengths = itertools.cycle(STRENGTHS_DB)
    enhancer.set_property("max-attenuation", next(strengths))
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            message = pipeline.get_bus().timed_pop(Gst.SECOND // 10)
            if not message:
                continue
            if message.type == Gst.MessageType.EOS:
                break
            if message.type == Gst.MessageType.ERROR:
                raise SystemExit(message.parse_error()[0].message)
            if message.type == Gst.MessageType.LATENCY:
                pipeline.recalculate_latency()
            elif message.has_name("speechenhance"):
                level = message.get_structure().get_value
                print(
                    f"limit {enhancer.get_property('max-attenuation'):2.0f} dB: removed {level('attenuation'):4.1f} dB,"
                    f" noise at {level('noise-level'):.0f} dBFS, speech {level('speech-probability'):.0%}"
                )
                enhancer.set_property("max-attenuation", next(strengths))
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
