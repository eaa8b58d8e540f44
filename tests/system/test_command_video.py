import struct

import numpy as np
import pytest
from helpers import assert_cleaned, clean, decode, ffmpeg, lag, level, probe


def audio_after_video(path):
    """When the first decoded sample plays, in seconds after the first picture."""
    first = [
        probe(path, "-select_streams", kind, "-show_frames", "-read_intervals", "%+#40")["frames"][0]
        for kind in "av"
    ]
    return float(first[0]["pts_time"]) - float(first[1]["pts_time"])


def shift(output, source):
    """How much later the sound plays against the pictures than it did, in seconds."""
    return lag(decode(output), decode(source)) / 16000 + audio_after_video(output) - audio_after_video(source)


def pictures(path):
    lines = ffmpeg("-i", path, "-map", "0:v", "-vsync", "passthrough", "-f", "framemd5", "-").splitlines()
    return [line.split()[-1] for line in lines if not line.startswith(b"#")]


@pytest.mark.parametrize(
    "route", ["mp4 mp4", "mp4 mkv", "mp4 ts", "mkv mkv", "mkv mp4", "ts mkv", "mov mov", "flv flv"]
)
def test_video_is_copied_and_stays_in_sync(video, tmp_path, route):
    source, output = (
        tmp_path / f"{name}.{extension}" for name, extension in zip(("in", "out"), route.split(), strict=True)
    )
    ffmpeg("-i", video, "-c", "copy", source)
    clean(source, output)
    assert pictures(output) == pictures(source)
    assert abs(shift(output, source)) <= 0.001
    assert_cleaned(decode(output), decode(source))


def assert_whole(output, source):
    """For a run with max-attenuation=0 on sound that has no pause."""
    start = lag(output, source)
    assert start >= 0
    kept = output[start : start + len(source)]
    assert len(kept) == len(source)
    for edge in (slice(300), slice(-300, None)):
        assert level(kept[edge] - source[edge]) < level(source) - 8


@pytest.fixture
def busy_video(tmp_path):
    """Sound from the first sample to the last, and one key frame."""
    sound = "aevalsrc=0.3*sin(2*PI*(200+150*t)*t):s=48000:d=2.048"
    path = tmp_path / "busy.mp4"
    ffmpeg(
        "-f", "lavfi", "-i", "testsrc=d=2:s=160x120", "-f", "lavfi", "-i", sound, "-pix_fmt", "yuv420p", path
    )
    return path


@pytest.mark.parametrize("extension", ["wav", "mp4", "mkv", "ts", "flv", "aac", "avi"])
def test_both_ends_of_the_sound_are_kept(busy_video, tmp_path, extension):
    output = tmp_path / f"out.{extension}"
    clean("-s", "max-attenuation=0", busy_video, output)
    assert_whole(decode(output), decode(busy_video))
    if extension in ("mp4", "mkv", "ts", "flv"):
        assert abs(shift(output, busy_video)) <= 0.001


def test_vp9_and_opus_in_mp4_stay_whole(busy_video, tmp_path):
    source, output = tmp_path / "in.mp4", tmp_path / "out.mp4"
    ffmpeg("-i", busy_video, "-c:v", "libvpx-vp9", "-deadline", "realtime", "-c:a", "libopus", source)
    assert b"was Opus and is now AAC" in clean("-s", "max-attenuation=0", source, output).stderr
    assert pictures(output) == pictures(source)
    assert_whole(decode(output), decode(busy_video))


@pytest.mark.parametrize("extension", ["mkv", "mp4"])
def test_pictures_with_no_timestamp_are_never_dropped(busy_video, tmp_path, extension):
    source = tmp_path / "in.avi"
    ffmpeg("-i", busy_video, "-c:v", "mpeg4", "-c:a", "pcm_s16le", source)
    assert b"try .avi or .ts" in clean(source, tmp_path / f"out.{extension}", check=False).stderr
    for suggested in (tmp_path / "out.avi", tmp_path / "out.ts"):
        clean(source, suggested)
        assert pictures(suggested) == pictures(source)


@pytest.mark.parametrize("short", ["-af atrim=end=0.3", "-vf trim=end=0.3"])
def test_a_short_track_of_an_mp4_is_kept(busy_video, tmp_path, short):
    source, output = tmp_path / "in.mp4", tmp_path / "out.mp4"
    ffmpeg("-i", busy_video, *short.split(), source)
    clean("-s", "max-attenuation=0", source, output)
    assert pictures(output) == pictures(source)
    assert lag(decode(output), decode(source)) == 0
    durations = [[float(s["duration"]) for s in probe(path)["streams"]] for path in (source, output)]
    assert durations[1] == pytest.approx(durations[0], abs=0.002)


def test_a_video_trimmed_between_key_frames_stays_whole(busy_video, tmp_path):
    source = tmp_path / "trimmed.mp4"
    ffmpeg("-ss", 0.72, "-i", busy_video, "-c", "copy", source)
    clean("-s", "max-attenuation=0", source, tmp_path / "out.mp4")
    assert pictures(tmp_path / "out.mp4") == pictures(source)
    assert_whole(decode(tmp_path / "out.mp4"), decode(source)[:21000])
    assert abs(shift(tmp_path / "out.mp4", source)) <= 0.001
    durations = [float(probe(path)["format"]["duration"]) for path in (source, tmp_path / "out.mp4")]
    assert durations[1] == pytest.approx(durations[0], abs=0.002)

    assert b"pictures before" in clean("-s", "max-attenuation=0", source, tmp_path / "out.mkv").stderr
    assert pictures(tmp_path / "out.mkv") == pictures(busy_video)
    assert abs(shift(tmp_path / "out.mkv", busy_video)) <= 0.001
    assert b"try .mp4" in clean(source, tmp_path / "out.avi", check=False).stderr


def test_sound_after_a_gap_is_kept_to_its_end(busy_video, tmp_path):
    source, output = tmp_path / "in.mp4", tmp_path / "out.mp4"
    ffmpeg("-i", busy_video, "-c:v", "copy", "-af", "aselect='not(between(t,0.5,1))'", source)
    clean("-s", "max-attenuation=0", source, output)
    assert_whole(decode(output)[-8000:], decode(source)[-8000:])
    assert len(decode(output)) == len(decode(source))
    before, after = (probe(path, "-select_streams", "a")["streams"][0] for path in (source, output))
    assert float(after["duration"]) == pytest.approx(float(before["duration"]), abs=0.001)


def test_the_codec_delay_of_matroska_is_heeded(busy_video, tmp_path):
    """Newer FFmpegs write it for AAC. Here it takes the place of the track's title."""
    source = tmp_path / "in.mkv"
    ffmpeg("-i", busy_video, "-c", "copy", "-metadata:s:a", "title=HERE", "-write_crc32", 0, source)
    delay = b"\x56\xaa\x84" + struct.pack(">I", round(1024e9 / 48000))
    source.write_bytes(source.read_bytes().replace(b"\x53\x6e\x84HERE", delay))
    clean("-s", "max-attenuation=0", source, tmp_path / "out.wav")
    assert lag(decode(tmp_path / "out.wav"), decode(busy_video)) == 0


def test_what_cannot_be_copied_is_announced(video, tmp_path):
    ffmpeg("-i", video, "-c", "copy", "-timecode", "01:00:00:00", tmp_path / "in.mov")
    assert b"data track" in clean(tmp_path / "in.mov", tmp_path / "out.mov").stderr
    ffmpeg(
        "-i", video, "-c", "copy", "-attach", video, "-metadata:s:t", "mimetype=font/ttf", tmp_path / "in.mkv"
    )
    assert b"attachments" in clean(tmp_path / "in.mkv", tmp_path / "out.mp4").stderr


@pytest.fixture
def film(video, noisy, tmp_path):
    """Two audio tracks, of which the second plays; forced and optional subtitles; a font."""
    path, text, tags = tmp_path / "film.mkv", tmp_path / "text.srt", tmp_path / "tags"
    text.write_text("1\n00:00:00,500 --> 00:00:01,500\nHello\n")
    tags.write_text(";FFMETADATA1\ntitle=Été\nREEL=a b\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=2\ntitle=One\n")
    options = (
        "-map 0 -map 1 -map 2 -map 2 -map_metadata 3 -c copy -metadata:s:t mimetype=font/ttf"
        " -disposition:a:0 0 -disposition:a:1 default+comment -disposition:s:0 forced -disposition:s:1 0"
        " -metadata:s:a:0 language=deu -metadata:s:a:1 title=Notes -metadata:s:a:1 MICROPHONE=left"
    )
    ffmpeg("-i", video, "-i", noisy, "-i", text, "-i", tags, "-attach", noisy, *options.split(), path)
    return path


def description(path, *options):
    found = probe(path, "-show_chapters", "-show_data_hash", "crc32", *options)
    streams = [
        (
            stream["disposition"],
            stream["tags"],
            stream["codec_type"] == "attachment" and stream["extradata_hash"],
        )
        for stream in found["streams"]
    ]
    return found["format"]["tags"], found["chapters"], streams


def test_matroska_keeps_flags_tags_chapters_and_attachments(film, tmp_path):
    clean(film, tmp_path / "out.mkv")
    assert description(tmp_path / "out.mkv") == description(film)
    assert pictures(tmp_path / "out.mkv") == pictures(film)
    clean(film, tmp_path / "out.mka")
    assert description(tmp_path / "out.mka", "-select_streams", "a") == description(
        film, "-select_streams", "a"
    )


def test_mp4_plays_one_audio_track(film, tmp_path):
    def playing(path):
        return [stream["disposition"]["default"] for stream in probe(path, "-select_streams", "a")["streams"]]

    ffmpeg("-i", film, "-map", "0:v", "-map", "0:a", "-c:v", "copy", tmp_path / "in.mp4")
    clean(tmp_path / "in.mp4", tmp_path / "out.mp4")
    assert playing(tmp_path / "out.mp4") == [0, 1]
    clean(film, tmp_path / "out.m4a")
    assert sum(playing(tmp_path / "out.m4a")) == 1


def test_avi_refuses_streams_that_start_apart(video, tmp_path):
    ffmpeg(
        "-itsoffset",
        0.5,
        "-i",
        video,
        "-i",
        video,
        "-map",
        "0:v",
        "-map",
        "1:a",
        "-c",
        "copy",
        tmp_path / "in.mp4",
    )
    assert b"500 ms apart" in clean(tmp_path / "in.mp4", tmp_path / "out.avi", check=False).stderr


def test_every_track_is_cleaned_and_subtitles_are_kept(video, noisy, tmp_path):
    source, output, text = tmp_path / "in.mkv", tmp_path / "out.mkv", tmp_path / "text.srt"
    text.write_text("1\n00:00:00,500 --> 00:00:01,500\nSalt & pepper\n")
    ffmpeg("-i", video, "-i", noisy, "-i", text, "-map", 0, "-map", 1, "-map", 2, "-c", "copy", source)
    clean(source, output)
    assert [stream["codec_name"][:3] for stream in probe(output)["streams"]] == ["h26", "aac", "pcm", "sub"]
    for track in range(2):
        assert_cleaned(decode(output, track), decode(source, track))
    assert b"Salt & pepper" in ffmpeg("-i", output, "-f", "srt", "-")
    assert b"2 audio tracks" in clean(source, tmp_path / "out.wav", check=False).stderr


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phone_video_stays_upright(video, tmp_path, degrees):
    source = tmp_path / "in.mp4"
    turned = bytearray(video.read_bytes())
    cosine, sine = (round(f(np.radians(degrees))) << 16 for f in (np.cos, np.sin))
    struct.pack_into(
        ">5i", turned, turned.rindex(b"tkhd", 0, turned.rindex(b"vmhd")) + 44, cosine, sine, 0, -sine, cosine
    )
    source.write_bytes(turned)
    clean(source, tmp_path / "out.mp4")
    assert pictures(tmp_path / "out.mp4") == pictures(source) != pictures(video)
    assert b"unturned" in clean(source, tmp_path / "out.mkv").stderr
