"""What editors and cameras put in a video, beyond the matrix."""

import struct
import sys

import numpy as np
import pytest
from helpers import COMMAND, assert_cleaned, clean, decode, ffmpeg, lag, level, probe, run
from media import Contents, assert_same_pictures, clean_and_compare

UNCHANGED = ("--set", "max-attenuation=0")


def rewrite_boxes(data, name, change):
    out = b""
    while data:
        size, kind = struct.unpack(">I4s", data[:8])
        body, data = data[8:size], data[size:]
        if kind == name:
            body = change(body)
        elif kind in (b"moov", b"trak", b"edts", b"mdia", b"minf", b"stbl"):
            body = rewrite_boxes(body, name, change)
        out += struct.pack(">I4s", len(body) + 8, kind) + body
    return out


def packets(path, streams):
    return ffmpeg("-i", path, "-map", f"0:{streams}", "-c", "copy", "-f", "crc", "-")


@pytest.fixture(scope="module")
def busy_video(tmp_path_factory):
    """Sound from the first sample to the last."""
    sound = "aevalsrc=0.3*sin(2*PI*(200+150*t)*t):s=48000:d=2.048"
    path = tmp_path_factory.mktemp("busy") / "busy.mp4"
    ffmpeg(
        "-f", "lavfi", "-i", "testsrc=d=2:s=64x64", "-f", "lavfi", "-i", sound, "-pix_fmt", "yuv420p", path
    )
    return path


@pytest.mark.parametrize("extension", ["wav", "mov", "mkv", "ts", "flv", "avi"])
def test_both_ends_of_the_sound_are_kept(busy_video, tmp_path, extension):
    output = tmp_path / f"out.{extension}"
    clean(*UNCHANGED, "--bitrate", "128k", busy_video, output)
    before, after = decode(busy_video), decode(output)
    kept = after[lag(after, before) :][: len(before)]
    assert len(kept) == len(before)
    for edge in (slice(300), slice(-300, None)):
        assert level(kept[edge] - before[edge]) < level(before) - 8


@pytest.mark.parametrize("has_wide_edits", [False, True])
def test_a_video_trimmed_between_key_frames_stays_whole(video, tmp_path, has_wide_edits):
    def widen(body):
        edits = (struct.pack(">QqI", *edit) for edit in struct.iter_unpack(">IiI", body[8:]))
        return b"\1\0\0\0" + body[4:8] + b"".join(edits)

    source, output = tmp_path / "trimmed.mp4", tmp_path / "out.mp4"
    ffmpeg("-ss", 0.44, "-i", video, "-c", "copy", source)
    if has_wide_edits:
        source.write_bytes(rewrite_boxes(source.read_bytes(), b"elst", widen))
    clean_and_compare(source, output)
    durations = [float(probe(path)["format"]["duration"]) for path in (source, output)]
    assert durations[1] == pytest.approx(durations[0], abs=0.002)

    assert b"pictures before" in clean(source, tmp_path / "out.mkv").stderr
    before, after = Contents(video), Contents(tmp_path / "out.mkv")
    shift = assert_same_pictures(before, after)
    assert abs(lag(after.sounds[0], before.sounds[0]) / after.RATE + after.starts[0] - shift) <= 0.001


@pytest.mark.parametrize("degrees", [90, 180])
def test_a_phone_video_stays_upright(video, tmp_path, degrees):
    source, turned = tmp_path / "in.mp4", bytearray(video.read_bytes())
    cosine, sine = (round(f(np.radians(degrees))) << 16 for f in (np.cos, np.sin))
    matrix = turned.rindex(b"tkhd", 0, turned.rindex(b"vmhd")) + 44
    struct.pack_into(">5i", turned, matrix, cosine, sine, 0, -sine, cosine)
    source.write_bytes(turned)
    assert Contents(source).pictures != Contents(video).pictures
    clean_and_compare(source, tmp_path / "out.mp4")
    notes = clean(source, tmp_path / "out.ts").stderr
    assert b"could not keep" in notes and b"the picture's rotation" in notes


@pytest.mark.parametrize("extension", ["mp4", "mov"])
def test_dolby_vision_and_hdr_data_are_kept(video, tmp_path, extension):
    def add_boxes(table):
        if b"avc1" not in table:
            return table
        more = struct.pack(">I4s5B19x", 32, b"dvvC", 1, 0, 0x10, 0x25, 0x40)
        more += struct.pack(">I4s2H", 12, b"clli", 1000, 400)
        return table[:8] + struct.pack(">I", len(table) - 8 + len(more)) + table[12:] + more

    source, output = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    ffmpeg("-i", video, "-c", "copy", source)
    source.write_bytes(rewrite_boxes(source.read_bytes(), b"stsd", add_boxes))
    clean(source, output)
    before, after = (probe(path)["streams"][0]["side_data_list"] for path in (source, output))
    assert len(before) == 2 and sorted(map(str, after)) == sorted(map(str, before))


@pytest.fixture(scope="module")
def subtitles(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "text.srt"
    path.write_text("1\n00:00:00,100 --> 00:00:00,200\nHello\n")
    return path


@pytest.mark.parametrize(("extension", "tag"), [("mov", "mebx"), ("mp4", "rtmd"), ("mp4", "mett")])
def test_a_cameras_sensor_data_is_kept(video, subtitles, tmp_path, extension, tag):
    """FFmpeg cannot write such a track, so this one begins as subtitles."""

    def samples(path):
        found = probe(path, "-select_streams", "d:0", "-show_packets", "-show_data_hash", "crc32")
        stream = [found["streams"][0][field] for field in ("codec_tag_string", "id")]
        return stream, [(p["pts_time"], p["data_hash"], p["flags"]) for p in found["packets"]][:2]

    source, output = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    ffmpeg("-i", video, "-i", subtitles, "-c", "copy", "-c:s", "mov_text", "-tag:s", "tx3g", source)
    data = rewrite_boxes(source.read_bytes(), b"hdlr", lambda body: body.replace(b"sbtl", b"meta"))
    source.write_bytes(rewrite_boxes(data, b"stsd", lambda body: body.replace(b"tx3g", tag.encode())))
    assert not clean(source, output).stderr
    assert samples(output) == samples(source) and len(samples(source)[1]) == 2


def test_pictures_trimmed_from_the_end_stay_hidden(video, tmp_path):
    """The edit ends on a picture that depends on a later one."""
    whole, source, output = (tmp_path / f"{name}.mov" for name in ("whole", "in", "out"))
    pictures = ["-x264-params", "bframes=3:b-adapt=0:scenecut=0", "-movie_timescale", 1000]
    ffmpeg("-i", video, "-c:a", "pcm_s16le", *pictures, whole)
    source.write_bytes(
        rewrite_boxes(
            whole.read_bytes(), b"elst", lambda body: body[:8] + struct.pack(">I", 3000) + body[12:]
        )
    )
    assert not clean(source, output).stderr
    before, after = Contents(source), Contents(output)
    assert len(before.pictures) == 75 and assert_same_pictures(before, after) == 0


def test_track_numbers_and_a_phones_closing_notes_are_kept(video, tmp_path):
    source, output, notes = tmp_path / "in.mp4", tmp_path / "out.mp4", b"\0\0\0\x0csefdSEFT"
    numbers = ["-streamid", "0:7", "-streamid", "1:3", "-use_stream_ids_as_track_ids", 1]
    ffmpeg("-i", video, "-c", "copy", *numbers, source)
    source.write_bytes(source.read_bytes() + notes)
    clean(*UNCHANGED, source, output)
    assert [stream["id"] for stream in probe(output)["streams"]] == ["0x7", "0x3"]
    assert output.read_bytes().endswith(notes)


def test_a_last_picture_that_is_due_before_it_is_decoded_keeps_its_time(video, tmp_path):
    """A phone's uneven frame rate leads to this."""

    def times(path):
        return [p["pts_time"] for p in probe(path, "-select_streams", "v", "-show_packets")["packets"]]

    source, output = tmp_path / "in.mov", tmp_path / "out.mov"
    ffmpeg("-i", video, "-frames:v", 9, "-x264-params", "bframes=1:b-adapt=0:scenecut=0", source)
    earlier = struct.pack(">i", -128)
    source.write_bytes(rewrite_boxes(source.read_bytes(), b"ctts", lambda body: body[:-4] + earlier))
    clean(*UNCHANGED, source, output)
    assert times(output) == times(source) and times(source)[-1] == "0.270000"


def test_pictures_whose_format_changes_are_refused(video, tmp_path):
    first = ffmpeg("-i", video, "-c", "copy", "-f", "flv", "-")
    second = ffmpeg("-i", video, "-s", "64x64", "-c:v", "libx264", "-c:a", "copy", "-output_ts_offset", 4.1,
                    "-f", "flv", "-")  # fmt: skip
    (tmp_path / "in.flv").write_bytes(first + second[13:])
    assert b"change their format" in clean(tmp_path / "in.flv", tmp_path / "out.mp4", check=False).stderr
    assert not (tmp_path / "out.mp4").exists()


def test_webvtt_from_mkvmerge_is_kept(video, subtitles, tmp_path):
    """It has a name that FFmpeg does not know, and the head of a WebVTT file."""
    source, output = tmp_path / "in.mkv", tmp_path / "out.mkv"
    ffmpeg("-i", video, "-i", subtitles, "-c", "copy", "-c:s", "ass", source)
    source.write_bytes(source.read_bytes().replace(b"TEXT/ASS", b"TEXT/VTT").replace(b"[Scrip", b"WEBVTT"))
    clean(source, output)
    assert b"Hello" in ffmpeg("-i", output, "-f", "webvtt", "-")


@pytest.mark.parametrize("is_fast", [False, True])
def test_fast_start_and_dates_stay_as_they_were(video, tmp_path, is_fast):
    source, output, date = tmp_path / "in.mp4", tmp_path / "out.mp4", "2020-02-02T10:00:00.000000Z"
    ffmpeg(
        "-i",
        video,
        "-c",
        "copy",
        "-metadata",
        f"creation_time={date}",
        *["-movflags", "faststart"] * is_fast,
        source,
    )
    clean(source, output)
    assert (output.read_bytes().index(b"moov") < output.read_bytes().index(b"mdat")) == is_fast
    found = probe(output)
    assert [place["tags"]["creation_time"] for place in (found["format"], *found["streams"])] == [date] * 3


def test_recordings_joined_end_to_end_stay_in_step(video, tmp_path):
    source, output = tmp_path / "in.ts", tmp_path / "out.mkv"
    source.write_bytes(2 * ffmpeg("-i", video, "-c", "copy", "-f", "mpegts", "-"))
    assert b"joined end to end" in clean(source, output).stderr
    before, after = Contents(video), Contents(output)
    assert [picture for _, picture in after.pictures] == 2 * [picture for _, picture in before.pictures]
    packets_of_part = probe(output, "-select_streams", "a", "-show_packets")["packets"]
    assert float(packets_of_part[-1]["pts_time"]) == pytest.approx(after.pictures[-1][0], abs=0.1)


def test_only_the_chosen_track_is_cleaned(video, tmp_path):
    source, output = tmp_path / "in.mp4", tmp_path / "out.mp4"
    ffmpeg("-i", video, "-map", 0, "-map", "0:a", "-c", "copy", source)
    clean("--track", 2, source, output)
    assert packets(output, "a:0") == packets(source, "a:0")
    assert lag(decode(output, 0), decode(source, 0)) == 0
    assert_cleaned(decode(output, 1), decode(source, 1))
    clean("--track", 2, source, tmp_path / "second.wav")
    assert_cleaned(decode(tmp_path / "second.wav"), decode(source, 1))
    assert b"it has 2" in clean("--track", 3, source, tmp_path / "none.mp4", check=False).stderr


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts"])
def test_a_preview_has_the_pictures_that_go_with_its_sound(video, tmp_path, extension):
    source, output = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    ffmpeg("-i", video, "-g", 20, "-c:a", "copy", source)
    clean("--preview", "2-3", source, output)
    before, after = Contents(source), Contents(output)
    times = {picture: time - before.pictures[0][0] for time, picture in before.pictures}
    first, last = (times[after.pictures[end][1]] for end in (0, -1))
    assert first == pytest.approx(2 if extension == "mp4" else 1.6) and 2.9 < last < 3.2
    sound_from = (
        before.starts[0] - before.pictures[0][0] - lag(after.sounds[0], before.sounds[0]) / after.RATE
    )
    assert abs((after.starts[0] - sound_from) - (after.pictures[0][0] - first)) <= 0.001


@pytest.mark.parametrize("codec", ["webvtt", "srt"])
def test_pictures_do_not_pile_up_after_the_last_subtitle(noisy, subtitles, tmp_path, codec):
    # A child inherits its parent's peak, so the parent must be smaller than pytest.
    meter = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"

    def peak_megabytes(seconds):
        source = tmp_path / f"{seconds}.mkv"
        inputs = ["-f", "lavfi", "-i", "color=s=640x480", "-stream_loop", -1, "-i", noisy, "-i", subtitles]
        codecs = ["-c:v", "rawvideo", "-c:a", "flac", "-c:s", codec, "-max_interleave_delta", 100000]
        ffmpeg(*inputs, *codecs, "-t", seconds, source)
        peak = run(sys.executable, "-Sc", meter, COMMAND, "-qf", source, tmp_path / "out.mkv").stdout
        assert (tmp_path / "out.mkv").stat().st_size > 0.99 * source.stat().st_size
        source.unlink()
        return int(peak) / 1000

    assert peak_megabytes(12) < peak_megabytes(1) + 30
