"""In real pipelines, the element at unity gain must give what `identity` gives."""

import resource

import gi
import numpy as np
import pytest
from helpers import decode, ffmpeg, run

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init([])
ELEMENTS = ("identity", "speechenhance max-attenuation=1e-9")
FLOATS = "audioconvert ! audio/x-raw,format=F32LE,channels=1"


def wait_for(pipeline, wanted):
    message = pipeline.get_bus().timed_pop_filtered(60 * Gst.SECOND, wanted | Gst.MessageType.ERROR)
    assert message.type == wanted
    return message


def play(source, element, path, seeks=()):
    """Returns every sample that reaches the sink, and the time of each."""
    pipeline = Gst.parse_launch(f"{source} ! {FLOATS} ! {element} ! fakesink name=sink signal-handoffs=true")
    if path:
        pipeline.get_by_name("file").set_property("location", str(path))
    samples, times = [], []

    def take(_, buffer, pad):
        samples.append(np.frombuffer(buffer.extract_dup(0, buffer.get_size()), "<f4"))
        rate = pad.get_current_caps().get_structure(0).get_value("rate")
        times.append(buffer.pts / Gst.SECOND + np.arange(len(samples[-1])) / rate)

    pipeline.get_by_name("sink").connect("handoff", take)
    pipeline.set_state(Gst.State.PAUSED)
    wait_for(pipeline, Gst.MessageType.ASYNC_DONE)
    for index, (start, stop) in enumerate(seeks):
        flags = (
            Gst.SeekFlags.ACCURATE
            | (Gst.SeekFlags.FLUSH if index == 0 else 0)
            | (Gst.SeekFlags.SEGMENT if index < len(seeks) - 1 else 0)
        )
        assert pipeline.seek(
            1,
            Gst.Format.TIME,
            Gst.SeekFlags(flags),
            Gst.SeekType.SET,
            start * Gst.MSECOND,
            Gst.SeekType.SET,
            stop * Gst.MSECOND,
        )
        pipeline.set_state(Gst.State.PLAYING)
        if index < len(seeks) - 1:
            wait_for(pipeline, Gst.MessageType.SEGMENT_DONE)
    pipeline.set_state(Gst.State.PLAYING)
    wait_for(pipeline, Gst.MessageType.EOS)
    pipeline.set_state(Gst.State.NULL)
    return np.concatenate(samples), np.concatenate(times)


def assert_like_identity(source, path=None, seeks=()):
    (expected, expected_times), (samples, times) = (
        play(source, element, path, seeks) for element in ELEMENTS
    )
    assert len(samples) == len(expected) > 8000
    assert np.abs(samples - expected).max() < 1e-5
    assert np.abs(times - expected_times).max() < 1.01 / 16000


@pytest.mark.parametrize("seeks", [[], [(1234, 3001)], [(500, 1003), (500, 1003), (2000, 2007), (100, 900)]])
def test_seeks_and_looped_segments(noisy, video, seeks):
    assert_like_identity("filesrc name=file ! wavparse", noisy, seeks)
    assert_like_identity("filesrc name=file ! qtdemux ! audio/mpeg ! avdec_aac", video, seeks)


def test_a_rate_change_in_mid_stream():
    sources = " ".join(
        f"audiotestsrc num-buffers=9 ! audio/x-raw,rate={rate} ! parts." for rate in (16000, 44100, 22050)
    )
    assert_like_identity(f"{sources} concat name=parts")


def test_transport_stream_to_matroska(video, tmp_path):
    ffmpeg("-i", video, "-c", "copy", tmp_path / "in.ts")
    results = []
    for element in ELEMENTS:
        description = (
            f"filesrc location=in.ts ! tsdemux name=in ! queue ! aacparse ! avdec_aac ! {FLOATS} ! {element} ! queue"
            " ! matroskamux name=out ! filesink location=out.mkv in. ! queue ! h264parse ! out."
        )
        run("gst-launch-1.0", *description.split(), cwd=tmp_path)
        results.append(decode(tmp_path / "out.mkv", rate=48000))
    assert len(results[0]) == len(results[1]) >= 4 * 48000
    assert np.abs(results[0] - results[1]).max() < 1e-5


def test_a_live_sender_that_stops_gets_its_tail_out():
    pipeline = Gst.parse_launch(
        "appsrc name=source is-live=true format=time"
        " caps=audio/x-raw,format=S16LE,layout=interleaved,rate=8000,channels=1"
        " ! speechenhance model=large ! appsink name=sink"
    )
    pipeline.set_state(Gst.State.PLAYING)
    source, sink = pipeline.get_by_name("source"), pipeline.get_by_name("sink")
    for spurt in range(2):
        times = [(15 * spurt + packet) * 20 * Gst.MSECOND for packet in range(5)]
        for time in times:
            buffer = Gst.Buffer.new_wrapped(bytes(range(160)) * 2)
            buffer.pts = time
            source.emit("push-buffer", buffer)
        for time in times:
            buffer = sink.emit("try-pull-sample", 20 * Gst.SECOND).get_buffer()
            assert (buffer.pts, buffer.get_size()) == (time, 320)
    pipeline.set_state(Gst.State.NULL)


def test_added_to_a_playing_pipeline_it_announces_its_latency():
    pipeline = Gst.parse_launch("audiotestsrc name=source is-live=true ! fakesink name=sink sync=true")
    source, sink = pipeline.get_by_name("source"), pipeline.get_by_name("sink")
    pipeline.set_state(Gst.State.PLAYING)
    wait_for(pipeline, Gst.MessageType.ASYNC_DONE)
    element = Gst.parse_launch("speechenhance model=large")

    def latency():
        query = Gst.Query.new_latency()
        assert pipeline.query(query)
        return query.parse_latency()[1]

    def insert(*_):
        source.unlink(sink)
        pipeline.add(element)
        element.sync_state_with_parent()
        element.link(sink)
        source.link(element)
        return Gst.PadProbeReturn.REMOVE

    before = latency()
    source.get_static_pad("src").add_probe(Gst.PadProbeType.IDLE, insert)
    while wait_for(pipeline, Gst.MessageType.LATENCY).src != element:
        pass
    assert abs(latency() - before - 40 * Gst.MSECOND) < 100 * Gst.USECOND
    pipeline.set_state(Gst.State.NULL)


def test_the_plugin_says_where_it_is_from():
    plugin = Gst.ElementFactory.find("speechenhance").get_plugin()
    assert "speechenhance" in plugin.get_origin()


def capped_launch(description, megabytes):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return run("gst-launch-1.0", *description.split(), check=False, preexec_fn=cap)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("audio/x-raw,rate=2000000000 ! speechenhance", b"can't handle caps"),
        ("audio/x-raw,channels=100000 ! speechenhance", b"can't handle caps"),
        ("speechenhance profile-location=/dev/zero", b"larger than"),
        ("speechenhance model-location=/dev/zero", b"larger than"),
    ],
)
def test_input_past_the_limits_is_refused_under_a_cap(setting, cause):
    result = capped_launch(f"audiotestsrc num-buffers=1 ! {setting} ! fakesink", 100)
    assert result.returncode > 0 and cause in result.stderr


def test_the_largest_input_fits_under_a_cap():
    """Ten minutes at 48 kHz are 115 MB, in and out."""
    noise = "audiotestsrc wave=white-noise num-buffers=1 samplesperbuffer"
    floats = "audio/x-raw,format=F32LE"
    assert (
        capped_launch(
            f"{noise}=28800000 ! {floats},rate=48000,channels=1 ! speechenhance ! fakesink", 330
        ).returncode
        == 0
    )
    widest = f"{floats},rate=192000,channels=64,channel-mask=(bitmask)0 ! speechenhance frame-length=128 zero-padding=true"
    assert capped_launch(f"{noise}=48000 ! {widest} ! fakesink", 330).returncode == 0
