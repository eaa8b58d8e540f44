"""Runs the commands and programs on every page and in the README, and follows the links."""

import os
import re
import shutil
import sys

import manual
import pytest
from helpers import BUILD, COMMAND, ROOT, decode, ffmpeg, level, run

import speechenhance

MEDIA = re.compile(r"[\w./*-]+\.(?:wav|flac|mp3|m4a|opus|ogg|mka|mp4|mov|mkv|webm)\b")
VIDEO = (".mp4", ".mov", ".mkv", ".webm")
PROJECT_FILE = re.compile(r"(?<![\w/$.-])(?:\.ci|docs|enhance|examples|gst|tests)/[\w./-]*\w")
RUN_HERE = re.compile(r"(\w+=\S* )*(gst-\w+-1\.0|speech-enhance|ffmpeg|ffprobe|sox|examples/recipes\.sh) ")
# test_shipping.py and test_pipewire.py install the project. Its other scripts need corpora, or hours.
INSTALLS = re.compile(r"(sudo|apt|pip|meson|cc|cmake|git|cd|export|systemctl|mkdir|cp) ")
SCRIPT = re.compile(r"python3? |(\.ci|examples|tests)/\S")
STORED = {
    ".enhnoise": ROOT / "tests/data/version-1.enhnoise",
    ".enhmodel": ROOT / "tests/data/version-1.enhmodel",
}
STAND_INS = {
    r"\b(autoaudio|pulse|pipewire|alsa)src\b": "audiotestsrc is-live=true num-buffers=20",
    r"\b(autoaudio|pulse|pipewire|alsa|udp)sink\b[^!]*": "fakesink sync=true",
}
ENVIRONMENT = os.environ | {
    "PATH": f"{COMMAND.parent}:{os.environ['PATH']}",
    "LADSPA_PATH": str(BUILD / "enhance/hosts/ladspa"),
    "PYTHONPATH": str(BUILD / "enhance/hosts/python"),
}
SNIPPETS = [(page, *snippet) for page in manual.PAGES for snippet in manual.snippets(manual.section(page))]
# An indented block is a script if it starts as one, and otherwise maths or a diagram.
SNIPPETS += [
    (page, "sh", block)
    for page in manual.PAGES
    for block in re.findall(r"\n\n((?: {4}.*\n)+)", manual.prose(page))
    if any(start.match(block.strip()) for start in (RUN_HERE, INSTALLS, SCRIPT))
]


def written_in(language):
    return [pytest.param(text, id=page) for page, kind, text in SNIPPETS if kind == language]


@pytest.fixture
def folder(noisy, tmp_path):
    shutil.copy(noisy, tmp_path / "noisy.wav")
    (tmp_path / "recordings").mkdir()
    shutil.copy(noisy, tmp_path / "recordings")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


def supply_inputs(command, folder, video):
    """The first recording that a command names is its input. Returns the others, which it must write."""
    for name in re.findall(r"(?:location=|--profile[ =])(\S+\.(?:enhnoise|enhmodel))", command):
        if not (folder / name).exists():
            shutil.copy(STORED[(folder / name).suffix], folder / name)
    paths = [folder / name for name in MEDIA.findall(command) if "*" not in name]
    inputs, outputs = (paths, []) if "--output-dir" in command else (paths[:1], paths[1:])
    three_seconds_of_noise_first = (folder / "noisy.wav", "-af", "aloop=2:16000", "-ac", 2)
    for path in inputs:
        if not path.exists():
            ffmpeg("-i", *([video] if path.suffix in VIDEO else three_seconds_of_noise_first), path)
    for path in outputs:
        path.unlink(missing_ok=True)
    return outputs


def check_without_running(command):
    scripts = PROJECT_FILE.findall(command)
    assert scripts or INSTALLS.match(command), f"no test runs {command}"
    for script in scripts[:1]:
        source = (ROOT / script).read_text()
        for option in re.findall(r"(?<![\w-])--[a-z-]+", command.partition(script)[2]):
            assert option in source, f"{script} has no {option}"


VERSION_1 = pytest.param((ROOT / "tests/data/version-1-commands.txt").read_text(), id="version 1")


@pytest.mark.parametrize("script", [*written_in("sh"), VERSION_1])
def test_commands(script, folder, video):
    # GStreamer looks for LADSPA plugins only when it makes its registry.
    registry = {"GST_REGISTRY": str(folder / "registry.bin")} if "ladspa-" in script else {}
    for command in manual.commands(script):
        if not RUN_HERE.match(command):
            check_without_running(command)
            continue
        for device, stand_in in STAND_INS.items():
            command = re.sub(device, stand_in, command)
        outputs = supply_inputs(command, folder, video)
        run("bash", "-eo", "pipefail", "-c", command, cwd=folder, env=ENVIRONMENT | registry)
        for output in outputs:
            assert level(decode(output)) > -70, command


@pytest.mark.parametrize("page", sorted({page for page, kind, _ in SNIPPETS if kind == "python"}))
def test_python(page, folder):
    run(sys.executable, "-Werror", "-c", "".join(manual.blocks(page, "python")), cwd=folder, env=ENVIRONMENT)


@pytest.mark.parametrize("program", written_in("c"))
def test_c(program, folder):
    manual.build_and_run(program, "C11", folder)


@pytest.mark.parametrize("page", manual.PAGES)
def test_no_snippet_escapes(page):
    """test_shipping.py builds with the files on building.md."""
    allowed = {"sh", "python", "c", "text"} | ({"cmake", "ini", "meson"} if page == "building.md" else set())
    assert {kind for where, kind, _ in SNIPPETS if where == page} <= allowed


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_lead_somewhere(page):
    here = ROOT / "docs" / page
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", manual.prose(page)):
        target = here.parent / name if name else here
        assert target.exists() and (not anchor or anchor in anchors(target.read_text())), (name, anchor)


@pytest.mark.parametrize("page", manual.PAGES)
def test_settings_in_sentences_are_valid(page):
    for code in re.findall(r"`([^`]+)`", manual.prose(page)):
        for name, value in re.findall(r"(?<![\w-])([a-z-]+)=([a-z0-9.+-]+)(?!\S)", code):
            keyword = name.replace("-", "_")
            if name == "preset":
                assert value in speechenhance.PRESETS, code
            elif keyword in speechenhance.SETTINGS and not name.endswith("-location"):
                speechenhance.Enhancer(16000, **{keyword: value})
