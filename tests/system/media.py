"""Compares two media files as a player would show and play them."""

import shlex
from fractions import Fraction

import numpy as np
from helpers import clean, ffmpeg, lag, level, probe


class Contents:
    """What a player would show and play, with the time of each picture and sample."""

    RATE = 16000

    def __init__(self, path):
        self.facts = probe(path, "-show_chapters", "-show_data_hash", "crc32")
        self.tracks = self.streams("audio")
        raw = [path.with_name(f"{path.name}.{n}.raw") for n in range(len(self.tracks))]
        options = shlex.split(
            "-map 0:V? -map 0:a -fps_mode passthrough -enc_time_base:v 1/90000 -f framecrc -"
        )
        for number, name in enumerate(raw):
            centre = 2 if self.tracks[number]["channels"] > 2 else 0
            mono = f"pan=mono|c0=c{centre},aresample={self.RATE}:async=1:min_hard_comp=0.1"
            options += ["-map", f"0:a:{number}", "-af", mono, "-f", "f32le", name]
        rows, bases = {}, {}
        for line in ffmpeg("-xerror", "-copyts", "-i", path, *options).decode().splitlines():
            if line.startswith("#tb"):
                bases[line[4]] = Fraction(line.split()[-1])
            elif not line.startswith("#"):
                stream, _, time, _, _, checksum = (field.strip() for field in line.split(",")[:6])
                rows.setdefault(int(stream), []).append((float(int(time) * bases[stream]), checksum))
        self.pictures = rows.pop(0) if len(rows) > len(raw) else []
        self.starts = [frames[0][0] for _, frames in sorted(rows.items())]
        self.sounds = [np.fromfile(name, "<f4") for name in raw]

    def streams(self, kind):
        return [stream for stream in self.facts["streams"] if stream["codec_type"] == kind]

    def tags(self):
        streams = [s for s in self.facts["streams"] if not s["disposition"]["attached_pic"]]
        places = [self.facts["format"], *(s for s in streams if s["codec_type"] != "data")]
        return {(key.lower(), value) for place in places for key, value in place.get("tags", {}).items()}


def assert_same_pictures(before, after):
    """Returns how much later they all come."""
    assert [checksum for _, checksum in after.pictures] == [checksum for _, checksum in before.pictures]
    shifts = np.array([new[0] - old[0] for new, old in zip(after.pictures, before.pictures, strict=True)])
    assert np.ptp(shifts) <= 0.0011
    fields = ["codec_name", "color_transfer", "color_primaries", "display_aspect_ratio"]
    old, new = before.streams("video")[0], after.streams("video")[0]
    assert [new.get(field) for field in fields if field in old] == [
        old[field] for field in fields if field in old
    ]
    return shifts[0]


def assert_same_sound(before, after, number, shift, is_same_kind):
    old, new = before.sounds[number], after.sounds[number]
    was, now = before.tracks[number], after.tracks[number]
    late = 0 if shift is None else after.starts[number] - before.starts[number] - shift
    for half in (np.arange(len(old)) < len(old) * 0.6, np.arange(len(old)) >= len(old) * 0.7):
        assert abs(lag(new, old * half) / before.RATE + late) <= 0.001
    new = np.pad(new, (max(-lag(new, old), 0), 0))[max(lag(new, old), 0) :]
    exact = all(track["codec_name"][:3] in ("pcm", "fla", "ala") for track in (was, now))
    assert len(new) - len(old) + padding(before, number) >= (0 if exact else -16)
    assert len(new) - len(old) <= (0 if exact else 2400)
    noise, before_noise = (level(sound[np.argmax(abs(old) > 1e-3) :][2000:6000]) for sound in (new, old))
    assert noise < before_noise - 6, "the noise is still there"
    assert abs(level(new[-16000:]) - level(old[-16000:])) < 3
    assert now["channels"] == was["channels"]
    if is_same_kind and "adpcm" not in was["codec_name"]:
        for field in ("codec_name", "sample_rate", "channel_layout", "bits_per_raw_sample"):
            assert now.get(field) == was.get(field)
        assert now["disposition"] == was["disposition"]


def padding(contents, number):
    """FFmpeg 5 plays the padding in an MP4's last frame, which is no part of the recording."""
    track = contents.tracks[number]
    is_mp4 = "mp4" in contents.facts["format"]["format_name"]
    return (
        max(len(contents.sounds[number]) - round(float(track["duration"]) * contents.RATE), 0)
        if is_mp4
        else 0
    )


def assert_same_spans(old, new, shift):
    assert len(old) == len(new) and np.allclose(np.array(old) + shift, new, atol=0.0011, rtol=0)


def cue_spans(path):
    cues = probe(path, "-select_streams", "s", "-show_packets")["packets"]
    return [
        float(c["pts_time"]) + np.array([0, float(c["duration_time"])]) for c in cues if int(c["size"]) > 2
    ]


def assert_same_rest(before, after, source, output, notes, shift):
    watched = {"title", "artist", "comment", "language", "location", "timecode", "com.android.version"}
    for key, value in before.tags():
        if key in watched and value != "und" and f"the tag {key}" not in notes.lower():
            assert (key, value) in after.tags()
    if "the chapters" not in notes:
        assert [c["tags"] for c in after.facts["chapters"]] == [c["tags"] for c in before.facts["chapters"]]
        spans = [
            [(float(c["start_time"]), float(c["end_time"])) for c in f.facts["chapters"]]
            for f in (before, after)
        ]
        assert_same_spans(*spans, shift)
    if not before.pictures and "the cover art" not in notes:
        assert len(after.streams("video")) == len(before.streams("video"))
    if before.streams("subtitle"):
        assert "<i>Début</i> &" in ffmpeg("-i", output, "-f", "srt", "-").decode()
        assert_same_spans(cue_spans(source), cue_spans(output), shift)
    if source.suffix == output.suffix:
        assert "could not keep" not in notes and "left out" not in notes
        hashes = [[s["extradata_hash"] for s in c.streams("attachment")] for c in (before, after)]
        assert hashes[0] == hashes[1]
        assert len(after.facts["streams"]) == len(before.facts["streams"])


def clean_and_compare(source, output):
    """The source's sound opens with half a second of noise alone. Returns the command's notes."""
    notes = clean(source, output).stderr.decode()
    assert "damaged" not in notes and "cut short" not in notes
    before, after = Contents(source), Contents(output)
    is_same_kind = source.suffix == output.suffix
    shift = assert_same_pictures(before, after) if before.pictures and "(video" not in notes else None
    has_own_clock = "mpeg" in before.facts["format"]["format_name"]
    if is_same_kind and shift is not None and not has_own_clock and "all streams start" not in notes:
        assert abs(shift) <= 0.001
    assert len(after.tracks) == len(before.tracks)
    for number in range(len(before.tracks)):
        assert_same_sound(before, after, number, shift, is_same_kind)
    assert_same_rest(before, after, source, output, notes, shift or 0)
    return notes
