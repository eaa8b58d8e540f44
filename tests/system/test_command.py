import os
import pty
import resource
import shutil
import signal
import struct
import subprocess
import time

import numpy as np
import pytest
from helpers import COMMAND, SPEECH, assert_cleaned, clean, decode, ffmpeg, lag, level, probe


def audio_stream(path):
    return probe(path, "-select_streams", "a")["streams"][0]


@pytest.mark.parametrize(
    "options",
    [
        "pcm_u8",
        "pcm_s16le",
        "pcm_s24le -ac 2",
        "pcm_s32le -ac 6",
        "pcm_f32le -ar 96000",
        "pcm_f64le",
        "pcm_mulaw -ar 8000",
        "pcm_s16le -rf64 always",
        "pcm_u8 -af atrim=end_sample=63999",
        "pcm_s24le -af atrim=end_sample=63999",
    ],
)
def test_wav_keeps_its_format_and_length(noisy, tmp_path, options):
    source, output = tmp_path / "in.wav", tmp_path / "out.wav"
    ffmpeg(
        "-i",
        noisy,
        "-af",
        "pan=stereo|c0=c0|c1=c0" if "-ac 6" in options else "anull",
        "-c:a",
        *options.split(),
        source,
    )
    clean(source, output)
    for field in ("codec_name", "sample_rate", "channels", "duration_ts"):
        assert audio_stream(output)[field] == audio_stream(source)[field]
    assert_cleaned(decode(output), decode(source))
    assert lag(decode(output), decode(source)) == 0


@pytest.mark.parametrize("length", [0, 32000, 0xFFFFFFFF])
def test_an_unfinished_header_gives_the_same_result(noisy, tmp_path, length):
    whole = noisy.read_bytes()
    riff = struct.pack("<I", min(length + 36, 0xFFFFFFFF))
    (tmp_path / "in.wav").write_bytes(whole[:4] + riff + whole[8:40] + struct.pack("<I", length) + whole[44:])
    clean(tmp_path / "in.wav", tmp_path / "out.wav")
    clean(noisy, tmp_path / "expected.wav")
    assert np.array_equal(decode(tmp_path / "out.wav"), decode(tmp_path / "expected.wav"))


@pytest.mark.parametrize("kind", ["never", "always"])
def test_a_wav_of_over_two_gigabytes_is_read_to_its_last_sample(noisy, tmp_path, kind):
    """All but its end is a hole, which takes no room on disk."""
    source = tmp_path / "in.wav"
    ffmpeg("-i", noisy, "-ar", 192000, "-c:a", "pcm_f64le", "-rf64", kind, "-bitexact", source)
    whole = bytearray(source.read_bytes())
    first, hole = whole.index(b"data") + 8, 1400 * 192000 * 8
    place = ("<I", whole, first - 4) if kind == "never" else ("<Q", whole, 28)
    struct.pack_into(*place, len(whole) - first + hole)
    with source.open("wb") as file:
        file.write(whole[:first])
        file.seek(hole, os.SEEK_CUR)
        file.write(whole[first:] + b"note" + struct.pack("<I", 50000) + bytes(50000))
    refusal = clean("--noise", "2000-2001", source, tmp_path / "out.wav", check=False)
    assert b"end of the audio, at 1404.00 s" in refusal.stderr


def test_metadata_after_the_samples_of_rf64_is_kept_and_not_played(noisy, tmp_path):
    source, note = tmp_path / "in.wav", b"iXML" + struct.pack("<I", 4000) + b"x" * 4000
    ffmpeg("-i", noisy, "-rf64", "always", source)
    source.write_bytes(source.read_bytes() + note)
    for output in (tmp_path / "out.wav", tmp_path / "out.rf64"):
        clean(source, output)
        assert audio_stream(output)["duration_ts"] == len(decode(noisy))
        assert output.read_bytes().endswith(note)


@pytest.mark.parametrize(
    "route",
    [
        "4.0 wav flac",
        "4.0 wav opus",
        "2.1 wav ogg",
        "5.1 wav mov",
        "5.1(side) wav wav",
        "5.1(side) m4a m4a",
        "7.1 m4a mka",
        "7.1 opus webm",
        "7.1 flac flac",
    ],
)
def test_each_channel_stays_in_its_place(tmp_path, route):
    def pitches(path):
        samples = np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-"), "<f4")
        channels = samples.reshape(-1, audio_stream(path)["channels"])[4800:28800]
        return list(2 * np.abs(np.fft.rfft(channels, axis=0)).argmax(0))

    layout, before, after = route.split()
    hz = [40 + 20 * channel for channel in range(int(layout[0]) + int(layout[2]))]
    tones = "|".join(f"0.2*sin(2*PI*{f}*t)" for f in hz)
    source, output = tmp_path / f"in.{before}", tmp_path / f"out.{after}"
    ffmpeg("-f", "lavfi", "-i", f"aevalsrc={tones}:s=48000:d=1:c={layout}", source)
    clean("-s", "max-attenuation=0", source, output)
    assert pitches(output) == pitches(source) == hz
    if after == "wav":
        assert audio_stream(output)["channel_layout"] == layout


@pytest.mark.parametrize("extension", ["m4a", "mp3", "opus", "ogg", "ac3"])
def test_a_silent_channel_stays_silent(noisy, tmp_path, extension):
    ffmpeg("-i", noisy, "-af", "pan=stereo|c0=0*c0|c1=c0", "-ar", 48000, tmp_path / "in.wav")
    clean(tmp_path / "in.wav", tmp_path / f"out.{extension}")
    assert level(decode(tmp_path / f"out.{extension}")) < level(decode(noisy)) - 40


@pytest.mark.parametrize("codec", ["aac", "mp2", "ac3", "eac3", "libmp3lame"])
def test_the_last_samples_get_through_the_encoder(tmp_path, codec):
    source, output = tmp_path / "in.ts", tmp_path / "out.ts"
    # Cut from a longer stream, so that its last frame is full of sound.
    ffmpeg("-f", "lavfi", "-i", "anoisesrc=c=pink:seed=1:d=2", "-c:a", codec, tmp_path / "long.ts")
    ffmpeg("-i", tmp_path / "long.ts", "-t", 1, "-c", "copy", source)
    clean("-s", "max-attenuation=0", source, output)
    before, after = decode(source), decode(output)
    end = after[lag(after, before) + len(before) - 60 :][:60]
    assert len(end) == 60 and np.corrcoef(end, before[-60:])[0, 1] > 0.8


def test_aiff_becomes_flac_of_a_known_length(noisy, tmp_path):
    ffmpeg("-i", noisy, tmp_path / "in.aiff")
    clean(tmp_path / "in.aiff", tmp_path / "out.flac")
    assert audio_stream(tmp_path / "out.flac")["duration_ts"] == len(decode(noisy))


def test_no_samples(noisy, tmp_path):
    ffmpeg("-i", noisy, "-t", 0, tmp_path / "in.wav")
    clean(tmp_path / "in.wav", tmp_path / "out.wav")
    assert len(decode(tmp_path / "out.wav")) == 0


@pytest.mark.parametrize("extension", ["flac", "mp3", "m4a", "ogg", "opus", "mka"])
def test_audio_keeps_codec_bitrate_tags_and_position(noisy, tmp_path, extension):
    source, output = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    ffmpeg("-i", noisy, "-ar", 48000, "-b:a", "64k", "-metadata", "title=Été", source)
    clean(source, output)
    before, after = audio_stream(source), audio_stream(output)
    assert (after["codec_name"], after["sample_rate"]) == (before["codec_name"], before["sample_rate"])
    assert int(after.get("bit_rate", 0)) >= int(before.get("bit_rate", 0))
    assert "Été" in [*probe(output)["format"].get("tags", {}).values(), *after.get("tags", {}).values()]
    assert abs(lag(decode(output), decode(source))) <= 16
    assert_cleaned(decode(output), decode(source))


@pytest.mark.parametrize("extension", ["wav", "mp3", "m4a"])
def test_the_same_kind_of_file_keeps_all_its_metadata(noisy, tmp_path, extension):
    source, output, text = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}", tmp_path / "tags"
    text.write_text(
        ";FFMETADATA1\ndate=2021\ncomment=odd\ntime_reference=12345\ncreation_time=2020-01-02T03:04:05Z\n"
        "[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=2\ntitle=One\n[CHAPTER]\nTIMEBASE=1/1\nSTART=2\nEND=4\ntitle=Two\n"
    )
    ffmpeg("-i", noisy, "-i", text, "-map_metadata", 1, "-write_bext", 1, source)
    clean(source, output)
    before, after = (probe(path, "-show_chapters") for path in (source, output))
    assert before["format"]["tags"]["comment"] == "odd"
    for name in ("date", "comment", "time_reference", "creation_time"):
        assert after["format"]["tags"].get(name) == before["format"]["tags"].get(name)
    titles = [chapter["tags"]["title"] for chapter in after["chapters"]]
    assert titles == ([] if extension == "wav" else ["One", "Two"])
    assert lag(decode(output), decode(source)) == 0


def test_the_encoder_delay_in_an_apple_tag_is_heeded(noisy, tmp_path):
    """FFmpeg cannot write the tag, so it takes the place of a comment of the same size."""

    def box(name, contents):
        return struct.pack(">I", 8 + len(contents)) + name + contents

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


def test_a_low_bitrate_does_not_lower_the_rate_of_mp3(noisy, tmp_path):
    ffmpeg("-i", noisy, "-ar", 48000, "-ac", 2, "-b:a", "48k", tmp_path / "in.mp3")
    clean(tmp_path / "in.mp3", tmp_path / "out.mp3")
    assert audio_stream(tmp_path / "out.mp3")["sample_rate"] == "48000"
    assert lag(decode(tmp_path / "out.mp3"), decode(noisy)) == 0


def test_a_wav_gets_the_tags_of_another_kind_of_file(noisy, tmp_path):
    ffmpeg("-i", noisy, "-metadata", "title=Kept", tmp_path / "in.m4a")
    clean(tmp_path / "in.m4a", tmp_path / "out.wav")
    assert probe(tmp_path / "out.wav")["format"]["tags"]["title"] == "Kept"


def test_a_file_that_ends_before_its_stated_length_is_announced(noisy, tmp_path):
    source = tmp_path / "in.flac"
    ffmpeg("-i", noisy, source)
    assert b"note" not in clean(source, tmp_path / "whole.flac").stderr
    os.truncate(source, source.stat().st_size // 2)
    assert b"could be decoded" in clean(source, tmp_path / "half.flac").stderr


def test_a_change_of_channels_on_the_way_is_announced_and_loses_no_time(noisy, tmp_path):
    parts = [ffmpeg("-i", noisy, "-t", 1.6, "-ar", 48000, "-ac", n, "-f", "ac3", "-") for n in (2, 6, 2)]
    (tmp_path / "in.ac3").write_bytes(b"".join(parts))
    result = clean(tmp_path / "in.ac3", tmp_path / "out.wav")
    assert b"a part with 6 channels" in result.stderr and b"4.8 s" in result.stdout + result.stderr
    assert len(decode(tmp_path / "out.wav")) == 3 * 25600


def test_wave64_is_read(noisy, tmp_path):
    ffmpeg("-i", noisy, tmp_path / "in.w64")
    clean(tmp_path / "in.w64", tmp_path / "out.wav")
    assert_cleaned(decode(tmp_path / "out.wav"), decode(noisy))


def test_a_change_of_codec_is_announced(video, tmp_path):
    notes = clean(video, tmp_path / "out.flac").stderr
    assert b"is now FLAC" in notes and b"left out" in notes


def test_estimates_are_settled_at_the_first_sample(noisy, tmp_path):
    ffmpeg("-i", noisy, "-af", "atrim=1.3", tmp_path / "in.wav")
    clean("-s", "snr-estimator=decision-directed", tmp_path / "in.wav", tmp_path / "out.wav")
    assert level(decode(tmp_path / "out.wav")[:1600]) > level(decode(tmp_path / "in.wav")[:1600]) - 6


def test_a_noise_range_makes_a_profile_that_loads_again(noisy, tmp_path):
    profile = tmp_path / 'room "1".noise'
    clean("--noise", "0-0:00.9", "--save-profile", profile, noisy, tmp_path / "learned.wav")
    clean("--set", f"profile-location={profile}", noisy, tmp_path / "loaded.wav")
    clean("--preset", "music", noisy, tmp_path / "found.wav")
    for name in ("learned", "loaded", "found"):
        assert level(decode(tmp_path / f"{name}.wav")[4000:12000]) < level(decode(noisy)[4000:12000]) - 9


def test_a_fitted_prior_can_be_set(noisy, tmp_path):
    properties = clean("--fit-prior", SPEECH).stdout.decode().split()
    clean(*(f"--set={p}" for p in properties), noisy, tmp_path / "out.wav")
    assert_cleaned(decode(tmp_path / "out.wav"), decode(noisy))


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_many_files_with_any_names_and_one_bad(noisy, tmp_path, locale):
    names = ["a b.wav", 'it\'s "x" ! fakesink.wav', "été %s.WAV", "-dash.wav", os.fsdecode(b"\xff.wav")]
    for name in names:
        shutil.copy(noisy, tmp_path / name)
    (tmp_path / "bad.wav").write_text("not audio " * 100)
    result = clean(
        "-d", "out", "--", *names, "bad.wav", cwd=tmp_path, env=os.environ | {"LC_ALL": locale}, check=False
    )
    assert result.returncode == 1 and b"bad.wav: it is not an audio" in result.stderr
    assert sorted(os.listdir(tmp_path / "out")) == sorted(names)


def test_nothing_is_overwritten_unless_told(noisy, tmp_path):
    output = tmp_path / "out.wav"
    output.write_text("precious")
    assert b"--force" in clean(noisy, output, check=False).stderr
    assert b"--force" in clean(noisy, tmp_path / "new.wav", "--spectrogram", output, check=False).stderr
    assert output.read_text() == "precious"
    clean("--force", noisy, output, "--spectrogram", tmp_path / "picture.png")
    assert probe(tmp_path / "picture.png")["streams"][0]["width"] == 1000
    assert b"is the input" in clean("--force", output, output, check=False).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-s max-attenuation=61", "from 0 to 60"),
        ("-s smoothing=nan", "smoothing"),
        ("-s estimator=magic", "one of wiener"),
        ("-s colour=red", "no property"),
        ("-s alpha=1", "alpha < 1"),
        ("-p loud", "there are: voip"),
        ("-n 2-1", "must end"),
        ("-n 1,5-2", "START-END"),
        ("-n 100-101", "past the end"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(noisy, tmp_path, arguments, cause):
    result = clean(*arguments.split(), noisy, tmp_path / "out.wav", check=False)
    assert result.returncode in (1, 2) and cause in result.stderr.decode()
    assert not os.listdir(tmp_path)


def test_a_rate_past_the_limit_is_refused(noisy, tmp_path):
    ffmpeg("-i", noisy, "-ar", 384000, tmp_path / "in.wav")
    assert b"192000 Hz" in clean(tmp_path / "in.wav", tmp_path / "out.wav", check=False).stderr


def test_a_missing_plugin_is_named(video, tmp_path):
    ranks = {"GST_PLUGIN_FEATURE_RANK": "avdec_aac:0,avdec_aac_fixed:0,faad:0,fdkaacdec:0"}
    assert (
        b"decodes MPEG-4 AAC is missing"
        in clean(video, tmp_path / "out.mp4", env=os.environ | ranks, check=False).stderr
    )


def test_a_broken_header_is_named_even_when_threads_share_a_core(noisy, tmp_path):
    ffmpeg("-i", noisy, "-movflags", "faststart", tmp_path / "whole.m4a")
    names = [tmp_path / f"{number}.m4a" for number in range(40)]
    for name in names:
        name.write_bytes((tmp_path / "whole.m4a").read_bytes()[:600])
    (tmp_path / "out").mkdir()
    core = [min(os.sched_getaffinity(0))]
    result = clean(
        "-d", tmp_path / "out", *names, check=False, preexec_fn=lambda: os.sched_setaffinity(0, core)
    )
    assert result.stderr.count(b"This file is incomplete") == len(names)


def test_a_missing_demuxer_is_named(noisy, tmp_path):
    ffmpeg("-i", noisy, tmp_path / "in.wma")
    environment = os.environ | {"GST_PLUGIN_FEATURE_RANK": "asfdemux:0"}
    result = clean(tmp_path / "in.wma", tmp_path / "out.wav", env=environment, check=False)
    assert b"(ASF) is missing" in result.stderr


def test_a_full_disk_leaves_nothing(noisy, tmp_path):
    result = clean(
        noisy,
        tmp_path / "out.wav",
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000)),
    )
    assert result.returncode == 1 and b"writing" in result.stderr
    assert not os.listdir(tmp_path)


def test_ctrl_c_on_a_terminal_leaves_nothing(noisy, tmp_path):
    source = tmp_path / "in.wav"
    with source.open("wb") as file:
        file.write(noisy.read_bytes()[:40] + b"\xff" * 4 + noisy.read_bytes()[44:])
        file.truncate(1 << 31)
    terminal, other_end = pty.openpty()
    process = subprocess.Popen([COMMAND, source, tmp_path / "out.flac"], stderr=other_end)
    while len(os.listdir(tmp_path)) < 2 and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    shown = os.read(terminal, 10000)
    assert b"%" in shown and b"interrupted" in shown
    assert os.listdir(tmp_path) == ["in.wav"]


@pytest.mark.parametrize(("rate", "codec"), [(48000, "pcm_s24le"), (96000, "alac")])
def test_a_mov_keeps_any_rate_without_loss(noisy, tmp_path, rate, codec):
    ffmpeg("-i", noisy, "-ar", rate, "-c:a", "pcm_s24le", tmp_path / "in.mov")
    clean("--set", "max-attenuation=0", tmp_path / "in.mov", tmp_path / "out.mov")
    stream = probe(tmp_path / "out.mov")["streams"][0]
    assert (stream["codec_name"], int(stream["sample_rate"])) == (codec, rate)
    assert np.array_equal(decode(tmp_path / "out.mov", rate=rate), decode(tmp_path / "in.mov", rate=rate))
