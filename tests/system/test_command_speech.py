"""What is cleaned, and what is left alone."""

import os
import re
import shutil

import numpy as np
import pytest
import soundfile
from helpers import ROOT, SPEECH, assert_cleaned, clean, decode, ffmpeg, level, probe

RATE = 16000


def seconds(start, end):
    return slice(round(start * RATE), round(end * RATE))


def music(length):
    """Plucked chords, two to a second."""
    time, random = np.arange(RATE // 2) / RATE, np.random.default_rng(1)
    roots = 220 * 2 ** (random.choice([0, 3, 5, 7, 10], 2 * length) / 12)
    partials = [(note * harmonic, 0.06 / harmonic**2) for note in (1, 1.26, 1.5, 3) for harmonic in (1, 2, 3)]
    return np.concatenate(
        [
            sum(size * np.sin(2 * np.pi * root * pitch * time) for pitch, size in partials)
            * np.exp(-6 * time)
            for root in roots
        ]
    )


def hiss(length):
    return np.random.default_rng(2).normal(0, 0.006, length)


def speech(times=1):
    voice = np.tile(decode(SPEECH), times)
    return voice + hiss(len(voice))


def clean_samples(folder, samples, *options, **more):
    soundfile.write(folder / "in.wav", samples, RATE, "FLOAT")
    notes = clean("--force", *options, folder / "in.wav", folder / "out.wav", **more).stderr.decode()
    return soundfile.read(folder / "out.wav", dtype="float32")[0], notes


def test_a_track_of_music_is_copied(noisy, tmp_path):
    source, output = tmp_path / "in.mkv", tmp_path / "out.mkv"
    soundfile.write(tmp_path / "music.wav", music(4), RATE)
    ffmpeg("-i", noisy, "-i", tmp_path / "music.wav", "-map", 0, "-map", 1, "-c:a", "libopus", source)
    assert b"audio track 2 has no speech" in clean(source, output).stderr
    assert_cleaned(decode(output, 0), decode(source, 0))
    assert np.array_equal(decode(output, 1), decode(source, 1))
    clean("--force", "--everywhere", source, output)
    assert not np.array_equal(decode(output, 1), decode(source, 1))


def test_music_around_speech_is_left_alone_and_a_long_pause_is_cleaned(tmp_path):
    parts = [music(8), speech(), hiss(14 * RATE), speech(), music(14), speech()]
    ends = np.cumsum([len(part) for part in parts]) / RATE
    before = np.concatenate(parts).astype("f4")
    after, notes = clean_samples(tmp_path, before)
    assert notes.count("was left alone") == 2 and "from 0:00.0 to 0:0" in notes
    for alone in (seconds(0, ends[0] - 1), seconds(ends[3] + 1, ends[4] - 1)):
        assert np.array_equal(after[alone], before[alone])
    for start in np.arange(ends[1], ends[2] - 1):
        assert level(after[seconds(start, start + 1)]) < level(before[seconds(start, start + 1)]) - 10


@pytest.mark.parametrize(
    "options", ["", "--set=max-attenuation=3", "--set=output=residual", "--set=model=small"]
)
def test_speech_over_music_is_cleaned_and_the_music_before_it_is_not(tmp_path, options):
    voice = speech()
    before = music(16) + np.pad(2 * voice, (16 * RATE - len(voice), 0))
    _, notes = clean_samples(tmp_path, before, *options.split())
    assert notes.count("left alone") == 1 and re.search(r"from 0:00.0 to 0:0[789]", notes)


@pytest.mark.parametrize("kind", ["one word", "quiet", "in loud noise", "in hum"])
def test_no_speech_is_left_alone(tmp_path, kind):
    voice = decode(SPEECH)
    hum = sum(np.sin(2 * np.pi * 100 * n * np.arange(len(voice)) / RATE) / n for n in range(1, 9))
    before = {
        "one word": np.pad(voice[seconds(0.6, 1)], 12 * RATE) + hiss(round(24.4 * RATE)),
        "quiet": speech() / 100,
        "in loud noise": voice + hiss(len(voice)) * voice.std() / 0.006,
        "in hum": speech() + hum * voice.std(),
    }[kind]
    after, notes = clean_samples(tmp_path, before)
    assert "left alone" not in notes and level(after - before) > level(before) - 25


@pytest.mark.parametrize("setting", ["output=residual", "max-attenuation=3"])
def test_speech_in_loud_tones_is_found_whatever_the_output_holds(tmp_path, setting):
    voice = speech()
    tones = sum(np.sin(2 * np.pi * hz * np.arange(len(voice)) / RATE) for hz in range(410, 3000, 230))
    assert not clean_samples(tmp_path, voice + tones * voice.std(), "--set", setting)[1]


def test_a_silent_pause_is_not_taken_for_music(tmp_path):
    assert not clean_samples(tmp_path, np.concatenate([speech(), np.zeros(12 * RATE), speech()]))[1]


@pytest.mark.parametrize("length", [RATE // 10, 3 * RATE])
def test_a_clip_too_short_to_judge_is_cleaned(tmp_path, length):
    after, notes = clean_samples(tmp_path, hiss(length))
    assert not notes and level(after) < level(hiss(length)) - 6


def test_the_noise_before_the_first_word_is_removed_as_far_as_that_after_the_last(tmp_path):
    voice = np.pad(decode(SPEECH)[: 3 * RATE], RATE)
    after, _ = clean_samples(tmp_path, voice + 2 * hiss(len(voice)), "-s", "max-attenuation=30")
    assert level(after[seconds(0, 0.5)]) < level(after[seconds(4.5, 5)]) + 6


@pytest.mark.parametrize(
    "typed", ["1.5-2.5", "0:01.5-0:02.5", "0m1.5s-0H0M2.5", " 1.5s – 2.5s ", "00:00:01.500-00:00:02.500"]
)
def test_a_kept_range_is_untouched_and_joins_smoothly(tmp_path, typed):
    before = hiss(4 * RATE).astype("f4")
    after, _ = clean_samples(tmp_path, before, "--everywhere", "--keep", typed, "--keep", "3.8-")
    for kept in (seconds(1.5, 2.5), seconds(3.8, 4)):
        assert np.array_equal(after[kept], before[kept])
    rise = [
        level(after[seconds(t, t + 0.01)]) - level(before[seconds(t, t + 0.01)])
        for t in np.arange(1.44, 1.5, 0.01)
    ]
    assert rise[0] < -10 and np.all(np.diff(rise[1:]) > 0) and rise[-3] < -3
    assert level(after[seconds(2.6, 3.7)]) < level(before) - 10


def test_a_preview_sounds_as_that_part_of_the_whole(tmp_path):
    before = speech(3)
    whole, _ = clean_samples(tmp_path, before)
    part, _ = clean_samples(tmp_path, before, "--preview", "0:14-0:17.5")
    expected = whole[seconds(14, 17.5)]
    assert len(part) == len(expected) and level(part - expected) < level(expected) - 20


def test_chunks_leave_no_seam_and_do_not_depend_on_the_cores(tmp_path):
    before = speech(6)
    after, _ = clean_samples(tmp_path, before)
    one_core = [min(os.sched_getaffinity(0))]
    assert np.array_equal(
        clean_samples(tmp_path, before, preexec_fn=lambda: os.sched_setaffinity(0, one_core))[0], after
    )
    # Without its first seconds, the recording is cut in other places.
    shifted, _ = clean_samples(tmp_path, before[3 * RATE :])
    differences = (after[3 * RATE :] - shifted)[3 * RATE :]
    assert max(map(level, np.array_split(differences, len(differences) // 1600))) < level(after) - 15


def test_the_first_word_is_as_clean_as_the_rest(noisy, tmp_path):
    before = decode(noisy)[seconds(1.3, 4)]
    after, _ = clean_samples(tmp_path, before, "--set", "snr-estimator=decision-directed")
    assert level(after[:8000]) > level(before[:8000]) - 1.2


def test_the_large_model_is_the_default(noisy, tmp_path):
    results = [
        clean_samples(tmp_path, decode(noisy), *o)[0]
        for o in ([], ["-s", "model=large"], ["-s", "model=small"])
    ]
    assert np.array_equal(results[0], results[1]) and not np.array_equal(results[0], results[2])


@pytest.mark.parametrize(
    "given, meant",
    [
        ("", "--preset studio"),
        ("-s max_attenuation=45", "--preset studio -s max-attenuation=45"),
        ("-s snr-floor=-20", "--preset studio -s snr-floor=-20"),
        ("--preset voip", "-s max-attenuation=24 -s snr-floor=-30"),
        ("-s model=small", "-s model=small -s max-attenuation=30 -s snr-floor=-30"),
        ("-s frame-length=32", "-s frame-length=32 -s max-attenuation=30 -s snr-floor=-30"),
    ],
)
def test_only_the_large_model_gets_the_depth_of_the_studio_preset(noisy, tmp_path, given, meant):
    first, second = (clean_samples(tmp_path, decode(noisy), *o.split())[0] for o in (given, meant))
    assert np.array_equal(first, second)


def test_a_noise_range_does_no_harm(noisy, tmp_path):
    plain, _ = clean_samples(tmp_path, decode(noisy))
    assert np.array_equal(clean_samples(tmp_path, decode(noisy), "--noise", "0-0.9")[0], plain)


@pytest.mark.parametrize("preset", [[], ["--preset", "music"]])
def test_a_noise_range_with_speech_is_refused(noisy, tmp_path, preset):
    result = clean(*preset, "--noise", "0-3", noisy, tmp_path / "out.wav", check=False)
    assert result.returncode == 1 and b"holds speech at 0:01" in result.stderr
    assert not os.listdir(tmp_path)


def test_a_profile_removes_only_its_noise_and_loads_again(tmp_path):
    profile, tune = tmp_path / 'room "1".noise', np.concatenate([np.zeros(RATE), music(3)])
    before = tune + hiss(len(tune))
    learned, _ = clean_samples(tmp_path, before, "-p", "music", "-n", "0-0:00.9", "--save-profile", profile)
    assert level(learned - tune) < level(before - tune) - 6
    for name in ("profile-location", "profile_location"):
        assert np.array_equal(
            clean_samples(tmp_path, before, "-p", "music", "-s", f"{name}={profile}")[0], learned
        )
        assert level(clean_samples(tmp_path, before, "-s", f"{name}={profile}")[0] - tune) < level(
            before - tune
        )
    found, notes = clean_samples(tmp_path, before, "--preset", "music")
    assert "quietest half second" in notes and level(found - tune) < level(before - tune) - 6


def test_a_fitted_prior_can_be_set(noisy, tmp_path):
    settings = clean("--fit-prior", SPEECH).stdout.decode().split()
    assert "robust-prior=fitted" in settings
    assert_cleaned(
        clean_samples(tmp_path, decode(noisy), *(f"--set={s}" for s in settings))[0], decode(noisy)
    )


def test_a_preset_saved_by_version_1_loads(noisy, tmp_path):
    folder = tmp_path / "gstreamer-1.0/presets"
    folder.mkdir(parents=True)
    profile = tmp_path / 'zoë/My "room" \\ 1.enhnoise'
    profile.parent.mkdir()
    shutil.copy(ROOT / "tests/data/version-1.enhnoise", profile)
    saved = (ROOT / "tests/data/version-1.prs").read_text()
    (folder / "GstSpeechEnhance.prs").write_text(saved.replace("/home", str(tmp_path)))
    before = decode(noisy)
    residual, _ = clean_samples(
        tmp_path, before, "-p", "mine", env=os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    )
    typed = "max-attenuation=17.5 output=residual estimator=gwsa overlap=75 link-channels=false eta=0.4"
    expected, _ = clean_samples(tmp_path, before, *(f"--set={setting}" for setting in typed.split()))
    assert np.array_equal(residual, expected) and level(residual) < level(before) - 3


def test_the_spectrogram_shows_the_full_band_before_and_after(tmp_path):
    source, picture = tmp_path / "in.wav", tmp_path / "picture.png"
    tone = 0.1 * np.sin(2 * np.pi * 18000 * np.arange(96000) / 48000)
    soundfile.write(source, tone + hiss(96000), 48000)
    clean("--everywhere", source, tmp_path / "out.wav", "--spectrogram", picture)
    width = probe(picture)["streams"][0]["width"]
    rows = (
        np.frombuffer(ffmpeg("-i", picture, "-pix_fmt", "gray", "-f", "rawvideo", "-"), "u1")
        .reshape(-1, width)
        .mean(1)
    )
    assert rows[:256].argmax() == pytest.approx(256 * (1 - 18 / 24), abs=1.5)
    assert rows[-128:].mean() < rows[128:256].mean() - 10
