"""The desktop microphone, in a PipeWire and a WirePlumber that the test starts for itself."""

import json
import os
import subprocess
import time
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import BUILD, ffmpeg, lag, level, run
from manual import blocks

FOLDER = BUILD / "enhance/hosts/ladspa"
CLEAN = "speechenhance.microphone"
# Stands for the hardware: what is played into it comes out as a microphone's sound.
MICROPHONE = """context.objects = [ { factory = adapter, args = {
  factory.name = support.null-audio-sink, node.name = microphone, media.class = Audio/Source/Virtual,
  audio.position = [ MONO ], priority.session = 2000 } } ]"""

# WirePlumber keeps its policy, and leaves the machine's devices alone.
WIREPLUMBER = {"main": 'load_module("metadata")\ndevice_defaults.enable()', "bluetooth": ""}


class Desktop:
    def __init__(self, home, stack):
        self.stack = stack
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "XDG_RUNTIME_DIR": str(home),
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
        }

    def start(self, *arguments):
        process = self.stack.enter_context(subprocess.Popen(list(map(str, arguments)), env=self.environment))
        self.stack.callback(process.kill)
        return process

    def run(self, *arguments, **options):
        return run(*arguments, env=self.environment, **options)

    def objects(self, kind):
        """pw-dump may print later changes after its first list."""
        text = self.run("pw-dump", check=False).stdout.decode() or "[]"
        return [o for o in json.JSONDecoder().raw_decode(text)[0] if o.get("type", "").endswith(kind)]

    def sources_of(self, name):
        names = {node["id"]: node["info"]["props"]["node.name"] for node in self.objects("Node")}
        links = [link["info"] for link in self.objects("Link")]
        return {names.get(i["output-node-id"]) for i in links if names.get(i["input-node-id"]) == name}

    def link(self, output, input):
        wait_until(lambda: self.run("pw-link", output, input, check=False).returncode == 0)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    home = tmp_path_factory.mktemp("pw")
    # The file as it would be installed, were the plugin installed where it was built.
    installed = json.loads(run("meson", "introspect", "--installed", BUILD).stdout)
    plugin, file = FOLDER / "speechenhance.so", FOLDER / "speechenhance-microphone.conf"
    (home / file.name).write_text(file.read_text().replace(installed[str(plugin)], str(plugin)))
    *copying, restart = blocks("ladspa.md", "sh", "A clean microphone for every program")[0].splitlines()
    assert "restart pipewire" in restart

    with ExitStack() as stack:
        desktop = Desktop(home, stack)
        desktop.run("bash", "-ec", "\n".join(copying).replace("/usr/share/speechenhance", "~"))
        (home / ".config/pipewire/pipewire.conf.d/hardware.conf").write_text(MICROPHONE)
        for name, script in WIREPLUMBER.items():
            path = home / f".config/wireplumber/{name}.lua.d/90-enable-all.lua"
            path.parent.mkdir(parents=True)
            path.write_text(script)
        desktop.start("pipewire")
        wait_until((home / "pipewire-0").exists)
        desktop.start("wireplumber")
        yield desktop


def test_it_cleans_with_20_ms_of_delay(desktop, noisy, tmp_path):
    """One recording holds the raw microphone on the left and the clean one on the right."""
    played, heard = tmp_path / "played.wav", tmp_path / "heard.wav"
    ffmpeg("-stream_loop", 20, "-i", noisy, "-ar", 48000, played)
    recorder = desktop.start(
        "pw-record", "--target=0", "--rate=48000", "--channels=2", "-P", "node.name=recorder", heard
    )
    player = desktop.start("pw-play", "--target=0", "-P", "node.name=player", played)
    wait_until(lambda: desktop.sources_of("speechenhance.input") == {"microphone"})
    desktop.link("player:output_MONO", "microphone:input_MONO")
    desktop.link("microphone:capture_MONO", "recorder:input_FL")
    desktop.link(f"{CLEAN}:capture_MONO", "recorder:input_FR")
    enough = heard.stat().st_size + 5 * 48000 * 4
    wait_until(lambda: heard.stat().st_size > enough)
    for process in (recorder, player):
        process.terminate()
        process.wait()

    raw, clean = np.frombuffer(ffmpeg("-i", heard, "-f", "f32le", "-"), "<f4").reshape(-1, 2)[-4 * 48000 :].T
    assert lag(clean, raw) == 960
    raw_levels, clean_levels = ([level(part) for part in np.split(audio, 40)] for audio in (raw, clean))
    assert np.percentile(clean_levels, 15) < np.percentile(raw_levels, 15) - 9
    assert abs(level(clean) - level(raw)) < 2.5


def test_as_the_default_it_never_records_itself(desktop, tmp_path):
    choice = json.dumps({"name": CLEAN})
    wait_until(lambda: desktop.sources_of("speechenhance.input"))
    desktop.run("pw-metadata", 0, "default.configured.audio.source", choice, "Spa:String:JSON")
    desktop.start("pw-record", "-P", "node.name=call", tmp_path / "call.wav")
    wait_until(lambda: desktop.sources_of("call") == {CLEAN})
    wait_until(lambda: desktop.sources_of("speechenhance.input"))
    assert desktop.sources_of("speechenhance.input") == {"microphone"}
