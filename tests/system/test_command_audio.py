"""Audio files: their samples, channels, bitrates, chunks and tags, whole or damaged."""

import os
import random
import struct

import numpy as np
import pytest
from helpers import assert_cleaned, clean, decode, ffmpeg, lag, level, probe

UNCHANGED = ("--set", "max-attenuation=0")


def audio_stream(path):
    return probe(path, "-select_streams", "a")["streams"][0]


def chunk(name, contents):
    return name + struct.pack("<I", len(contents)) + contents + bytes(len(contents) % 2)


def box(name, contents):
    return struct.pack(">I", 8 + len(contents)) + name + contents


@pytest.mark.parametrize("seed", range(8))
def test_any_length_rate_and_depth_comes_back_exactly(tmp_path, seed):
    choose = random.Random(seed)
    rate, channels = choose.choice([8000, 11025, 22050, 44100, 96000]), choose.randint(1, 3)
    length = choose.choice([1, choose.randrange(2, 500), choose.randrange(rate, 2 * rate)])
    source, output = tmp_path / "in.wav", tmp_path / f"out.{choose.choice(['wav', 'flac', 'aiff', 'caf'])}"
    noise = f"anoisesrc=r={rate}:seed={seed},atrim=end_sample={length}"
    ffmpeg(
        "-f", "lavfi", "-i", noise, "-ac", channels, "-c:a", choose.choice(["pcm_s16le", "pcm_s24le"]), source
    )
    clean(*UNCHANGED, source, output)
    assert ffmpeg("-i", output, "-f", "s32le", "-") == ffmpeg("-i", source, "-f", "s32le", "-")


@pytest.mark.parametrize("length", [0, 32000, 0xFFFFFFFF])
def test_an_unfinished_header_gives_the_same_result(noisy, tmp_path, length):
    whole = noisy.read_bytes()
    riff = struct.pack("<I", min(length + 36, 0xFFFFFFFF))
    (tmp_path / "in.wav").write_bytes(whole[:4] + riff + whole[8:40] + struct.pack("<I", length) + whole[44:])
    clean(tmp_path / "in.wav", tmp_path / "out.wav")
    clean(noisy, tmp_path / "expected.wav")
    assert np.array_equal(decode(tmp_path / "out.wav"), decode(tmp_path / "expected.wav"))


@pytest.mark.parametrize(("kind", "seconds"), [("never", 1400), ("always", 2800)])
def test_a_wav_of_gigabytes_is_read_to_its_last_sample(noisy, tmp_path, kind, seconds):
    """All but its end is a hole, which takes no room on disk."""
    source, short, output = (tmp_path / f"{name}.wav" for name in ("in", "short", "out"))
    ffmpeg("-i", noisy, "-ar", 192000, "-c:a", "pcm_f64le", "-rf64", kind, "-bitexact", short)
    whole = bytearray(short.read_bytes())
    first, hole = whole.index(b"data") + 8, seconds * 192000 * 8
    place = ("<I", whole, first - 4) if kind == "never" else ("<Q", whole, 28)
    struct.pack_into(*place, len(whole) - first + hole)
    with source.open("wb") as file:
        file.write(whole[:first])
        file.seek(hole, os.SEEK_CUR)
        file.write(whole[first:] + chunk(b"note", b"x" * 50000))
    clean(*UNCHANGED, "--preview", f"{seconds}-", source, output)
    assert np.array_equal(decode(output, rate=192000), decode(short, rate=192000))


@pytest.mark.parametrize("extension", ["wav", "rf64"])
def test_a_recorders_chunks_are_kept_and_not_played(noisy, tmp_path, extension):
    whole, source, output = noisy.read_bytes(), tmp_path / "in.wav", tmp_path / f"out.{extension}"
    before = chunk(b"bext", b"Take 7".ljust(603, b"\0"))
    after = chunk(b"iXML", b"<BWFXML/>") + chunk(
        b"cue ", struct.pack("<III4sIII", 1, 1, 0, b"data", 0, 0, 900)
    )
    source.write_bytes(chunk(b"RIFF", b"WAVE" + before + whole[12:] + after))
    clean(source, output)
    assert audio_stream(output)["duration_ts"] == 64000
    assert output.read_bytes().startswith(b"RF64" if extension == "rf64" else b"RIFF")
    assert before in output.read_bytes()[:1000] and output.read_bytes().endswith(after)
    assert_cleaned(decode(output), decode(noisy))


def test_the_filler_in_a_recorders_last_sector_is_not_played(noisy, tmp_path):
    (tmp_path / "in.wav").write_bytes(noisy.read_bytes() + bytes(468))
    assert not clean(tmp_path / "in.wav", tmp_path / "out.wav").stderr
    assert len(decode(tmp_path / "out.wav")) == 64000


def test_timestamps_that_come_in_bursts_put_no_silence_in(noisy, tmp_path):
    source, output = tmp_path / "in.webm", tmp_path / "out.wav"
    ffmpeg("-i", noisy, "-bsf:a", r"setts=ts=PTS-mod(N\,10)*DURATION", "-live", 1, source)
    assert b"gaps" not in clean(*UNCHANGED, source, output).stderr
    assert len(decode(output)) == pytest.approx(64000, abs=320)


def test_no_samples(noisy, tmp_path):
    ffmpeg("-i", noisy, "-t", 0, tmp_path / "in.wav")
    clean(tmp_path / "in.wav", tmp_path / "out.wav")
    assert len(decode(tmp_path / "out.wav")) == 0


@pytest.mark.parametrize(
    "route",
    ["4.0 wav flac", "4.0 wav opus", "2.1 wav ogg", "5.1 wav mov", "5.1(side) wav wav", "5.1(side) m4a m4a",
     "7.1 m4a mka", "7.1 opus webm", "7.1 wav flac"],
)  # fmt: skip
def test_each_channel_stays_in_its_place(tmp_path, route):
    def pitches(path):
        samples = np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-"), "<f4")
        return list(2 * np.abs(np.fft.rfft(samples.reshape(-1, len(hz))[4800:28800], axis=0)).argmax(0))

    layout, before, after = route.split()
    hz = [40 + 20 * channel for channel in range(int(layout[0]) + int(layout[2]))]
    tones = "|".join(f"0.2*sin(2*PI*{f}*t)" for f in hz)
    source, output = tmp_path / f"in.{before}", tmp_path / f"out.{after}"
    ffmpeg("-f", "lavfi", "-i", f"aevalsrc={tones}:s=48000:d=1:c={layout}", source)
    clean(*UNCHANGED, "--bitrate", "512k", source, output)
    assert pitches(output) == hz
    if after in ("wav", "flac"):
        assert audio_stream(output)["channel_layout"] == layout


def test_one_microphone_on_a_stereo_track_is_cleaned_and_stays_on_its_side(noisy, tmp_path):
    source, output = tmp_path / "in.wav", tmp_path / "out.m4a"
    ffmpeg("-i", noisy, "-af", "pan=stereo|c0=c0|c1=0*c0", source)
    clean(source, output)
    assert_cleaned(decode(output), decode(noisy))
    assert level(np.frombuffer(ffmpeg("-i", output, "-f", "f32le", "-"), "<f4")[1::2]) < -80


@pytest.mark.parametrize("codec", ["aac", "mp2", "ac3", "eac3", "libmp3lame"])
def test_the_last_samples_get_through_the_encoder(tmp_path, codec):
    source, output = tmp_path / "in.ts", tmp_path / "out.ts"
    # Cut from a longer stream, so that its last frame is full of sound.
    ffmpeg("-f", "lavfi", "-i", "anoisesrc=c=pink:seed=1:d=2", "-c:a", codec, tmp_path / "long.ts")
    ffmpeg("-i", tmp_path / "long.ts", "-t", 1, "-c", "copy", source)
    clean(*UNCHANGED, source, output)
    before, after = decode(source), decode(output)
    end = after[lag(after, before) + len(before) - 60 :][:60]
    assert len(end) == 60 and np.corrcoef(end, before[-60:])[0, 1] > 0.8


def bitrate(path):
    packets = probe(path, "-select_streams", "a", "-show_packets")["packets"]
    return (
        8
        * sum(int(p["size"]) for p in packets[:-1])
        / (float(packets[-1]["pts_time"]) - float(packets[0]["pts_time"]))
    )


@pytest.mark.parametrize("kbits", [48, 128])
@pytest.mark.parametrize("route", ["mp3 mp3", "aac m4a", "aac mka", "libopus opus", "ac3 ac3", "mp2 mp2"])
def test_the_bitrate_follows_the_input(tmp_path, route, kbits):
    codec, extension = route.split()
    source, output = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    sound = "anoisesrc=c=pink:seed=1:d=3"
    ffmpeg("-f", "lavfi", "-i", sound, "-c:a", codec, "-b:a", f"{kbits}k", "-vbr", "off", source)
    clean("--everywhere", "--set", "max-attenuation=3", source, output)
    assert bitrate(output) == pytest.approx(bitrate(source), rel=0.2 if codec == "libopus" else 0.05)
    assert audio_stream(output)["sample_rate"] == "48000"


@pytest.mark.parametrize(("name", "codec", "typed"), [("a.mp3", "MP3", "64k"), ("a.mka", "ac3", "64000")])
def test_the_codec_and_bitrate_can_be_chosen(noisy, tmp_path, name, codec, typed):
    clean("--codec", codec, "--bitrate", typed, noisy, tmp_path / name)
    assert audio_stream(tmp_path / name)["codec_name"] == codec.lower()
    assert bitrate(tmp_path / name) == pytest.approx(64000, rel=0.02)


@pytest.mark.parametrize(("extension", "lufs"), [("wav", -23), ("wav", -14), ("mp3", -16), ("m4a", -16)])
def test_loudness_is_reached_under_the_peak_limit(noisy, tmp_path, extension, lufs):
    output = tmp_path / f"out.{extension}"
    clean("--loudness", lufs, noisy, output)
    meter = "ebur128=peak=true:metadata=1,ametadata=print:file=-"
    found = dict(
        word.split("=")
        for word in ffmpeg("-i", output, "-af", meter, "-f", "null", "-").decode().split()
        if "=" in word
    )
    assert float(found["lavfi.r128.I"]) == pytest.approx(lufs, abs=0.7)
    assert float(found["lavfi.r128.true_peaks_ch0"]) <= 10 ** (-1 / 20)


@pytest.mark.parametrize("channels", [1, 2])
def test_lossless_audio_gets_96_kbits_a_channel(noisy, tmp_path, channels):
    ffmpeg("-i", noisy, "-ar", 44100, "-ac", channels, tmp_path / "in.flac")
    clean(tmp_path / "in.flac", tmp_path / "out.mp3")
    assert bitrate(tmp_path / "out.mp3") == pytest.approx(96000 * channels, rel=0.02)


def test_ac3_stays_as_loud_as_players_make_it(noisy, tmp_path):
    def add_gain(frame):
        """Sets the first block's dynrnge flag, and inserts a gain of -12 dB."""
        bits = f"{int.from_bytes(frame):0{8 * len(frame)}b}"
        return int(bits[:67] + "1" + "11000000" + bits[68:-8], 2).to_bytes(len(frame))

    plain, source = ffmpeg("-i", noisy, "-ar", 48000, "-b:a", "96k", "-f", "ac3", "-"), tmp_path / "in.ac3"
    source.write_bytes(b"".join(add_gain(plain[at : at + 384]) for at in range(0, len(plain), 384)))
    clean(*UNCHANGED, source, tmp_path / "out.wav")
    assert level(decode(source)) == pytest.approx(level(decode(noisy)) - 12, abs=0.5)
    assert level(decode(tmp_path / "out.wav")) == pytest.approx(level(decode(source)), abs=0.5)


def test_floats_over_full_scale_stay_whole_or_are_announced(noisy, tmp_path):
    source = tmp_path / "in.wav"
    ffmpeg("-i", noisy, "-af", "volume=30dB", "-c:a", "pcm_f32le", source)
    assert b"clipped" not in clean(source, tmp_path / "out.wav").stderr
    assert decode(tmp_path / "out.wav").max() > 5
    assert b"clipped" in clean(source, tmp_path / "out.flac").stderr
    assert b"clipped" not in clean("--loudness", -16, source, tmp_path / "lower.flac").stderr


def test_an_mp3_keeps_its_tags_byte_for_byte(noisy, tmp_path):
    source, output = tmp_path / "in.mp3", tmp_path / "out.mp3"
    ffmpeg("-i", noisy, "-metadata", "title=Talk", "-id3v2_version", 3, "-write_id3v1", 1, source)
    clean(source, output)
    before, after = source.read_bytes(), output.read_bytes()
    assert after[: 10 + before[9]] == before[: 10 + before[9]]
    assert after[-128:] == before[-128:] and after[-128:].startswith(b"TAGTalk")
    assert len(decode(output)) == 64000


def test_the_encoder_delay_in_an_apple_tag_is_heeded(noisy, tmp_path):
    """FFmpeg cannot write the tag, so it takes the place of a comment of the same size."""

    def data(text):
        return box(b"data", struct.pack(">II", 1, 0) + text)

    names = box(b"mean", b"\0\0\0\0com.apple.iTunes") + box(b"name", b"\0\0\0\0iTunSMPB")
    text = b" 00000000 00000400 00000200 000000000000FA00"
    comment = "x" * len(names + text)
    source = tmp_path / "in.m4a"
    ffmpeg("-i", noisy, "-use_editlist", 0, "-metadata", f"comment={comment}", source)
    tagged = source.read_bytes().replace(
        box(b"\xa9cmt", data(comment.encode())), box(b"----", names + data(text))
    )
    source.write_bytes(tagged)
    for output in ("out.wav", "out.m4a"):
        clean(source, tmp_path / output)
        assert lag(decode(tmp_path / output), decode(noisy)) == 0
    assert b"----" not in (tmp_path / "out.m4a").read_bytes()[-400:]


@pytest.mark.parametrize("name", ["wav", "flac", "mp3", "mka", "aiff", "m4a -movflags faststart"])
def test_a_cut_file_is_cleaned_as_far_as_it_goes(noisy, tmp_path, name):
    extension, *options = name.split()
    source, output = tmp_path / f"in.{extension}", tmp_path / "out.wav"
    ffmpeg("-i", noisy, *options, source)
    os.truncate(source, source.stat().st_size * 2 // 3)
    assert b"cut short" in clean(source, output).stderr
    assert len(decode(output)) > 2 * 16000 and lag(decode(output), decode(noisy)) == 0


@pytest.mark.parametrize("extension", ["flac", "m4a", "ogg", "mka"])
def test_sound_after_damage_keeps_its_place(noisy, tmp_path, extension):
    source, output = tmp_path / f"in.{extension}", tmp_path / "out.wav"
    short_units = {"ogg": "-page_duration 200000", "mka": "-c:a flac -cluster_time_limit 200"}
    ffmpeg("-i", noisy, *short_units.get(extension, "").split(), source)
    whole = bytearray(source.read_bytes())
    whole[len(whole) // 2 : len(whole) // 2 + 1200] = random.Random(1).randbytes(1200)
    source.write_bytes(whole)
    assert b"damaged" in clean(source, output).stderr
    assert abs(lag(decode(output), decode(noisy) * (np.arange(64000) > 48000))) <= 16


def test_a_change_of_channels_on_the_way_is_announced_and_loses_no_time(noisy, tmp_path):
    parts = [ffmpeg("-i", noisy, "-t", 1.6, "-ar", 48000, "-ac", n, "-f", "ac3", "-") for n in (2, 6, 2)]
    (tmp_path / "in.ac3").write_bytes(b"".join(parts))
    assert b"a part with 6 channels" in clean(tmp_path / "in.ac3", tmp_path / "out.wav").stderr
    assert len(decode(tmp_path / "out.wav")) == 3 * 25600
