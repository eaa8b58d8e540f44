"""The command line: options, names, batches, pipes, and what becomes of files that exist."""

import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import time

import manual
import numpy as np
import pytest
from helpers import COMMAND, ROOT, assert_cleaned, clean, decode, ffmpeg, level, probe, run


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-s max-attenuation=-1", "from 0 to"),
        ("-s smoothing=nan", "smoothing"),
        ("-s estimator=magic", "wiener"),
        ("-s colour=red", "no setting"),
        ("-s alpha=1", "alpha < 1"),
        ("-s profile_location=missing", "cannot read"),
        ("-p loud", "voip"),
        ("-n 2-1", "must end"),
        ("-n 1,5-2", "START-END"),
        ("-n 100-101", "outside the audio"),
        ("--keep 1:30", "START-END"),
        ("--preview 1:30-1:40", "outside the audio"),
        ("--track 0", "from 1 up"),
        ("--codec mp9", "no audio encoder"),
        ("--codec aac", "cannot hold aac"),
        ("--bitrate fast", "6k to"),
        ("--loudness 3", "-70 to -5"),
        ("--format mp3", "does not agree"),
        ("--save-profile room", "needs --noise"),
        ("--loud-ness", "no option --loud-ness"),
        ("--keep 1m-50", "must end"),
        ("--keep 1:00-59", "must end"),
        ("third.wav", "--output-dir"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(noisy, tmp_path, arguments, cause):
    result = clean(*arguments.split(), noisy, "out.wav", cwd=tmp_path, check=False)
    assert result.returncode in (1, 2) and cause in result.stderr.decode()
    assert not os.listdir(tmp_path)


def test_every_setting_takes_both_spellings():
    listed = re.findall(r"^  ([a-z-]+)=(\S+)", clean("--list-settings").stdout.decode(), re.M)
    assert len(listed) > 30
    for spell in (lambda name: name, lambda name: name.replace("-", "_")):
        clean(*(f"--set={spell(name)}={value.replace('FILE', '')}" for name, value in listed), "--version")


@pytest.mark.parametrize("page", ["enhance/hosts/command/speech-enhance.1", "docs/command.md"])
def test_the_manual_names_every_option(page):
    text = (ROOT / page).read_text().replace("\\-", "-")
    assert set(re.findall(r"--[a-z][a-z-]+", text)) == set(
        re.findall(r"--[a-z][a-z-]+", clean("--help").stdout.decode())
    )


@pytest.mark.parametrize("commands", manual.blocks("command.md", "sh"))
def test_the_manuals_commands_run(commands, noisy, video, tmp_path):
    (tmp_path / "recordings").mkdir()
    for name in ("episode.wav", "recordings/one.wav"):
        ffmpeg("-stream_loop", 2, "-i", noisy, tmp_path / name)
    ffmpeg("-i", video, "-map", 0, "-map", "0:a", "-c", "copy", tmp_path / "screen.mkv")
    ffmpeg("-i", noisy, tmp_path / "tape.flac")
    shutil.copy(video, tmp_path / "interview.mp4")
    before = contents(tmp_path)
    path = {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
    run(
        "bash",
        "-eo",
        "pipefail",
        "-c",
        commands,
        cwd=tmp_path,
        env=os.environ | path,
        stdin=subprocess.DEVNULL,
    )
    assert before.items() < contents(tmp_path).items()


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_many_files_with_any_names_and_one_bad(noisy, tmp_path, locale):
    names = ["a b.wav", 'it\'s "x".wav', "été %d.WAV", "-dash.wav", "pipe:1.wav", os.fsdecode(b"\xff.wav")]
    for name in names:
        shutil.copy(noisy, tmp_path / name)
    (tmp_path / "bad.wav").write_text("not audio " * 100)
    result = clean(
        "-d", "out", "--", "bad.wav", *names, cwd=tmp_path, env=os.environ | {"LC_ALL": locale}, check=False
    )
    assert result.returncode == 1 and b"bad.wav: it is not an audio" in result.stderr
    assert result.stdout.endswith(b"6 cleaned, 1 failed\n  failed: bad.wav\n")
    assert sorted(os.listdir(tmp_path / "out")) == sorted(names)


def test_a_tree_of_folders_changes_format_and_resumes(noisy, tmp_path):
    (tmp_path / "day 1/take").mkdir(parents=True)
    for name in ("a.WAV", "day 1/b.wav", "day 1/take/b.wav", "day 1/._b.wav", "notes.txt"):
        shutil.copy(noisy, tmp_path / name)
    arguments = ("--output-dir", tmp_path / "out", "--format", "flac", tmp_path)
    clean(*arguments)
    made = contents(tmp_path / "out")
    assert sorted(made) == ["a.flac", "day 1/b.flac", "day 1/take/b.flac"]
    assert_cleaned(decode(tmp_path / "out/a.flac"), decode(noisy))
    (tmp_path / "out/a.flac").unlink()
    assert b"1 cleaned, 0 failed, 2 done before" in clean("--resume", *arguments).stdout
    assert contents(tmp_path / "out") == made


def test_a_kind_that_cannot_be_written_becomes_wav_in_a_folder(noisy, tmp_path):
    ffmpeg("-i", noisy, tmp_path / "memo.TTA")
    clean("--output-dir", tmp_path / "out", tmp_path)
    assert_cleaned(decode(tmp_path / "out/memo.wav"), decode(noisy))


@pytest.mark.parametrize(
    "slip",
    [
        "-f *.wav",
        "-f a.wav a.wav",
        "-f a.wav ./a.wav",
        "-f a.wav link",
        "-f -d . *.wav",
        "-f -d out a.wav other/a.wav",
        "-f -d other *.wav other/a.wav",
        "-f --spectrogram *.wav new.wav",
        "-f -n 0-0.9 --save-profile *.wav new.wav",
        "-f a.wav - >>a.wav",
        "-f - a.wav <a.wav",
    ],
)
def test_no_slip_changes_a_recording(noisy, tmp_path, slip):
    (tmp_path / "other").mkdir()
    for name in ("a.wav", "b.wav", "other/a.wav"):
        shutil.copy(noisy, tmp_path / name)
    (tmp_path / "link").symlink_to("a.wav")
    before = contents(tmp_path)
    assert run("bash", "-c", f'"$0" {slip}', COMMAND, cwd=tmp_path, check=False).returncode in (1, 2)
    assert contents(tmp_path) == before


def test_a_recording_named_as_the_output_is_moved_aside(noisy, video, tmp_path):
    shutil.copy(video, tmp_path / "old.mp4")
    assert b"old.backup-1.mp4" in clean("--force", noisy, tmp_path / "old.mp4").stderr
    assert (tmp_path / "old.backup-1.mp4").read_bytes() == video.read_bytes()


def test_force_replaces_an_earlier_result_and_keeps_it_private(noisy, tmp_path):
    source, output = shutil.copy(noisy, tmp_path / "in.wav"), tmp_path / "out.wav"
    clean("--set", "max-attenuation=1", source, output)
    first = output.read_bytes()
    output.chmod(0o600)
    assert b"--force" in clean(source, output, check=False).stderr and output.read_bytes() == first
    clean("--force", source, output)
    assert sorted(os.listdir(tmp_path)) == ["in.wav", "out.wav"] and output.stat().st_mode & 0o777 == 0o600
    assert_cleaned(decode(output), decode(noisy))


def test_a_file_that_takes_the_name_meanwhile_is_not_replaced(noisy, tmp_path):
    with subprocess.Popen([COMMAND, "-", tmp_path / "out.wav"], stdin=subprocess.PIPE) as process:
        process.stdin.write(noisy.read_bytes()[:100000])
        process.stdin.flush()
        while not os.listdir(tmp_path) and process.poll() is None:
            time.sleep(0.01)
        (tmp_path / "out.wav").write_text("new")
    assert process.returncode == 1 and contents(tmp_path) == {"out.wav": b"new"}


def test_settings_apply_after_the_preset_in_any_order(noisy, tmp_path):
    clean("--set", "max-attenuation=3", "--preset", "voip", noisy, tmp_path / "out.wav")
    lowered = level(decode(noisy)[4000:12000]) - level(decode(tmp_path / "out.wav")[4000:12000])
    assert lowered == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize("kind", ["wav", "flac", "matroska"])
def test_a_pipe_gives_what_a_file_does(noisy, tmp_path, kind):
    clean(noisy, tmp_path / "expected.wav")
    piped = ffmpeg("-i", noisy, "-c:a", "flac" if kind == "flac" else "copy", "-f", kind, "-")
    (tmp_path / "piped.wav").write_bytes(clean("-", "-", input=piped).stdout)
    assert np.array_equal(decode(tmp_path / "piped.wav"), decode(tmp_path / "expected.wav"))


def test_a_video_can_go_to_a_pipe(video, tmp_path):
    (tmp_path / "out.mkv").write_bytes(clean("--format", "mkv", video, "-").stdout)
    assert [stream["codec_name"] for stream in probe(tmp_path / "out.mkv")["streams"]] == ["h264", "aac"]


def test_a_playlist_opens_no_other_file(noisy, tmp_path):
    shutil.copy(noisy, tmp_path / "private.wav")
    (tmp_path / "in.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    assert clean("in.wav", "out.wav", cwd=tmp_path, check=False).returncode == 1


@pytest.mark.parametrize("name", ["out.wav", "out.m4a"])
def test_a_full_disk_leaves_nothing(noisy, tmp_path, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    result = clean(noisy, tmp_path / name, check=False, preexec_fn=limit)
    assert result.returncode == 1 and b"writing" in result.stderr
    assert not os.listdir(tmp_path)


@pytest.fixture
def endless(noisy, tmp_path):
    """Starts to clean 18 hours, and returns once the terminal shows the time left."""
    source = tmp_path / "in.wav"
    with source.open("wb") as file:
        file.write(noisy.read_bytes()[:40] + b"\xff" * 4 + noisy.read_bytes()[44:])
        file.truncate(1 << 31)
    terminal, other_end = pty.openpty()
    with subprocess.Popen([COMMAND, source, tmp_path / "out.flac"], stderr=other_end) as process:
        os.close(other_end)
        shown, deadline = b"", time.monotonic() + 60
        while not re.search(rb"\d%  [\d:]+ left", shown) and time.monotonic() < deadline:
            shown += os.read(terminal, 1000)
        yield process, shown
        process.kill()
    os.close(terminal)


def test_ctrl_c_leaves_nothing(endless, tmp_path):
    process, shown = endless
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130 and b" left" in shown
    assert os.listdir(tmp_path) == ["in.wav"]


def test_the_next_run_clears_what_a_killed_one_left(endless, noisy, tmp_path):
    process, _ = endless
    assert b"being written" in clean(noisy, tmp_path / "out.flac", check=False).stderr
    process.kill()
    process.wait()
    assert not (tmp_path / "out.flac").exists()
    clean(noisy, tmp_path / "out.flac")
    assert sorted(os.listdir(tmp_path)) == ["in.wav", "out.flac"]
