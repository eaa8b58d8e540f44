"""Small files of many kinds, made by ffmpeg. Each must come out whole, or be refused with the cause."""

import os
import shlex

import pytest
from helpers import clean, ffmpeg
from media import clean_and_compare

H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -g 12 -bf 2"
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none -pix_fmt yuv420p10le"
VP9 = "-c:v libvpx-vp9 -deadline realtime -pix_fmt yuv420p"
SOUND = "-vn"
DROP = """-vf "select='not(between(n,10,19))'" -fps_mode vfr"""
GAP = """-af "aselect='not(between(t,0.8,1.1))'" """
TAGS = "-metadata title=Été -metadata artist=Ann -metadata comment=odd"
HDR = "-color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc"
SUBTITLES = "-i {subtitles} -map 0 -map 1 -map 2"
COVER = "-i {cover} -map 1 -map 2 -c:v copy -disposition:v attached_pic"
CHAPTERS = "-i {chapters}"
TWO_TRACKS = "-map 0 -map 1 -map 1 -metadata:s:a:0 language=deu -metadata:s:a:1 language=fra"

# "INPUT>OUTPUT", ffmpeg's options for the input, and what the command must say, if anything.
CASES = [
    *(("wav>wav", f"{SOUND} -c:a pcm_{pcm}") for pcm in ("u8", "s16le", "s24le", "s32le", "f32le", "f64le")),
    ("wav>wav", f"{SOUND} -c:a pcm_mulaw -ar 8000"),
    ("wav>wav", f"{SOUND} -c:a pcm_s24le -ar 96000 -ac 2 -rf64 always"),
    ("wav>wav", f"{SOUND} -c:a pcm_u8 -af atrim=end_sample=31999"),
    ("wav>wav", f"{SOUND} -c:a adpcm_ima_wav", "is now pcm_s16le"),
    ("wav>flac", f"{SOUND} -ac 8", "is now flac"),
    ("wav>mp3", f"{SOUND} -ar 96000", "now at 48000 Hz"),
    ("wav>m4a", f"{SOUND} -ar 44100 {TAGS}", "is now aac"),
    ("wav>opus", f"{SOUND} -ar 44100 {TAGS}", "now at 48000 Hz"),
    ("wav>ogg", f"{SOUND} -ar 96000", "is now vorbis"),
    ("wav>aiff", f"{SOUND} -c:a pcm_f32le {TAGS}"),
    ("wav>mka", f"{SOUND} -c:a pcm_s24le"),
    ("wav>aac", f"{SOUND} -ar 48000", "replaces the first 21 ms"),
    ("wav>wma", f"{SOUND} -ar 44100", "is now wmav2"),
    ("WAV>Flac", f"{SOUND} -f wav", "is now flac"),
    ("w64>w64", SOUND),
    ("aiff>aiff", f"{SOUND} -c:a pcm_s24be"),
    ("aiff>flac", SOUND, "is now flac"),
    ("au>au", SOUND),
    ("caf>caf", SOUND),
    ("caf>caf", f"{SOUND} -c:a alac"),
    ("wv>wv", SOUND),
    ("flac>flac", f"{SOUND} -sample_fmt s32 -ar 192000 {TAGS}"),
    ("flac>flac", f"{COVER} -ac 8"),
    ("flac>mp3", f"{COVER} {TAGS}", "is now mp3"),
    ("flac>opus", f"{COVER} {TAGS}", "is now opus"),
    ("flac>wav", COVER, "the cover art"),
    ("mp3>mp3", f"{SOUND} -ar 44100 -b:a 128k {TAGS} -write_id3v1 1"),
    ("mp3>mp3", f"{SOUND} -ar 48000 -ac 2 -b:a 48k"),
    ("mp3>mp3", f"{SOUND} -ar 8000"),
    ("mp3>mp3", f"{SOUND} -ar 44100 -q:a 4"),
    ("mp3>mp3", f"{SOUND} -ar 44100 -write_xing 0"),
    ("mp3>mp3", f"{COVER} -id3v2_version 3"),
    ("mp3>m4a", f"{COVER} {TAGS}", "is now aac"),
    ("mp3>mka", COVER),
    ("mp3>wav", f"{SOUND} {TAGS}", "is now pcm_s16le"),
    ("mp2>mp2", f"{SOUND} -ar 48000"),
    ("aac>aac", f"{SOUND} -ar 44100"),
    ("aac>m4a", f"{SOUND} -ar 44100"),
    ("ac3>ac3", f"{SOUND} -ar 48000 -ac 6"),
    ("eac3>eac3", f"{SOUND} -ar 48000"),
    ("m4a>m4a", f"{COVER} -ar 44100 {TAGS}"),
    ("m4a>m4a", f"{SOUND} -c:a alac -sample_fmt s32p"),
    ("m4a>m4a", f"{SOUND} -ar 48000 -ac 6"),
    ("m4b>m4b", f"{CHAPTERS} {SOUND}"),
    ("m4a>mp3", f"{CHAPTERS} {SOUND}", "is now mp3"),
    ("m4a>wav", f"{CHAPTERS} {SOUND}", "the chapters"),
    ("ogg>ogg", f"{SOUND} -c:a libvorbis -ar 44100 {TAGS}"),
    ("ogg>mp3", f"{SOUND} -c:a libvorbis {TAGS}", "is now mp3"),
    ("oga>oga", f"{SOUND} -c:a flac"),
    ("opus>opus", f"{CHAPTERS} {SOUND} {TAGS}"),
    ("opus>webm", f"{SOUND} -ac 8"),
    ("wma>wma", f"{SOUND} -ar 44100"),
    ("mka>mka", f"{SOUND} -c:a aac -ar 48000"),
    ("mp4>mp4", f"{H264} -ar 48000 -ac 2 -b:a 128k {TAGS}"),
    ("mp4>mp4", f"{H264} -movflags faststart -metadata creation_time=2020-02-02T10:00:00Z"),
    ("mp4>mp4", f"{H264} -bf 0 -ar 48000 -movflags frag_keyframe+empty_moov"),
    ("mp4>mp4", f"{H264} -movflags use_metadata_tags -metadata com.android.version=14"),
    ("mp4>mp4", f"{H264} -metadata location=+48.8583+002.2945/ -aspect 2:1"),
    ("mp4>mp4", f"{H264} {DROP}"),
    ("mp4>mp4", f"{H264} {GAP} -ar 48000"),
    ("mp4>mp4", f"{H264} -r 30000/1001 -timecode '01:00:00;00'"),
    ("mp4>mp4", f"{H264} -af asetpts=PTS+0.5/TB -ar 48000"),
    ("mp4>mp4", f"{H264} -vf setpts=PTS+0.4/TB -fps_mode passthrough"),
    ("mp4>mp4", f"{H264} -vf trim=end=0.3"),
    ("mp4>mp4", f"{HEVC} {HDR} -tag:v hvc1"),
    ("mp4>mp4", f"{VP9} -c:a libopus"),
    ("mp4>mp4", f"{SUBTITLES} {H264} -c:s mov_text"),
    ("mp4>mp4", f"{CHAPTERS} {H264} {TWO_TRACKS} -disposition:a:0 0 -disposition:a:1 default"),
    ("mp4>mkv", f"{SUBTITLES} {H264} -c:s mov_text -ar 48000", "subtitles were mov_text"),
    ("mp4>mkv", f"{H264} {GAP} -ar 48000"),
    ("mp4>mov", f"{H264} {TAGS}"),
    ("mp4>ts", f"{H264} -ar 48000"),
    ("mp4>flv", f"{H264} -ar 44100"),
    ("mp4>avi", f"{H264} -ar 48000", "is now pcm"),
    ("mp4>wav", f"{H264} {GAP} -ar 48000", "filled with silence"),
    ("mp4>m4a", H264, "was left out"),
    ("3gp>3gp", "-c:v mpeg4 -c:a aac -ar 8000"),
    *(("mov>mov", f"{H264} -c:a pcm_{pcm}") for pcm in ("s16le", "s24be", "s32le", "f32le")),
    ("mov>mov", "-c:v prores -c:a pcm_s24le -ar 96000 -ac 2"),
    ("mov>mov", "-s 256x120 -c:v dnxhd -profile:v dnxhr_lb -pix_fmt yuv422p -c:a pcm_s16le -timecode 10:00:00:00"),
    ("mov>mov", "-c:v cfhd -pix_fmt yuv422p10le -c:a pcm_s16le"),
    ("mp4>mp4", f"{H264} -c:a flac -strict experimental"),
    ("mov>mkv", f"{H264} -c:a pcm_s24le -timecode 10:00:00:00"),
    ("mov>mp4", f"{H264} -c:a pcm_s16le", "is now aac"),
    ("mkv>mkv", f"{H264} -c:a aac -ar 48000 {TAGS}"),
    ("mkv>mkv", f"{H264} -c:a libopus {DROP}"),
    ("mkv>mkv", f"{H264} -c:a libvorbis"),
    ("mkv>mkv", f"{H264} -c:a ac3 -ar 48000 -ac 6"),
    ("mkv>mkv", f"{H264} -c:a flac {GAP}", "filled with silence"),
    ("mkv>mkv", f"{H264} -c:a flac -output_ts_offset 100"),
    ("mkv>mkv", f"{HEVC} {HDR} -c:a eac3 -ar 48000"),
    ("mkv>mkv", "-c:v ffv1 -c:a flac"),
    *(("mkv>mkv", f"{SUBTITLES} {H264} -c:a flac -c:s {text}") for text in ("srt", "ass", "webvtt")),
    ("mkv>mkv", f"{CHAPTERS} {H264} {TWO_TRACKS} -c:a flac -disposition:a:1 comment -attach {{chapters}} -metadata:s:t mimetype=font/ttf"),
    ("mkv>mp4", f"{CHAPTERS} {H264} -c:a aac -ar 48000"),
    ("mkv>mp4", f"{SUBTITLES} {HEVC} -c:a libopus -c:s srt", "subtitles were subrip"),
    ("mkv>mp4", f"{H264} -c:a aac -ar 48000 -attach {{chapters}} -metadata:s:t mimetype=font/ttf", "attachment"),
    ("webm>webm", f"{VP9} -c:a libopus"),
    ("webm>webm", "-c:v libvpx -deadline realtime -pix_fmt yuv420p -c:a libvorbis"),
    ("webm>mkv", f"{H264} -c:a libopus -live 1 -f matroska"),
    ("webm>webm", f"{H264} -c:a libopus -live 1 -f matroska"),
    ("webm>mp4", f"{VP9} -c:a libopus -live 1", "is now aac"),
    *(("ts>ts", f"{H264} -ar 48000 -c:a {codec}") for codec in ("aac", "mp2", "libmp3lame")),
    ("MTS>MTS", f"{H264} -ar 48000 -ac 2 -c:a pcm_bluray -mpegts_m2ts_mode 1"),
    ("vob>vob", "-c:v mpeg2video -ar 48000 -ac 2 -c:a pcm_dvd"),
    ("m2ts>m2ts", f"{H264} -ar 48000 -c:a ac3"),
    ("ts>ts", f"{H264} -ar 48000 -c:a aac -output_ts_offset 95441.5"),
    ("ts>mp4", f"{H264} -ar 48000 -c:a aac"),
    ("ts>mkv", f"{H264} -ar 48000 -c:a ac3"),
    ("mpg>mpg", "-c:v mpeg2video -bf 2 -ar 48000"),
    ("mpg>mp4", "-c:v mpeg2video -bf 2 -ar 48000", "is now aac"),
    ("flv>flv", f"{H264} -c:a aac -ar 44100"),
    ("flv>mp4", f"{H264} -c:a libmp3lame -ar 44100"),
    ("avi>avi", f"-c:v mjpeg -c:a pcm_s16le {DROP}"),
    ("avi>avi", "-c:v mpeg4 -bf 2 -c:a libmp3lame -ar 48000"),
    ("avi>mkv", "-c:v mpeg4 -bf 2 -c:a pcm_s16le"),
    ("avi>mp4", f"{H264} -bf 0 -c:a pcm_s16le"),
    ("avi>avi", f"{H264} -c:a pcm_s16le"),
    ("avi>mov", "-c:v mjpeg -c:a pcm_s16le"),
    ("mxf>mxf", "-c:v mpeg2video -bf 2 -ar 48000 -timecode 10:00:00:00"),
    ("mxf>mxf", "-map 0 -map 1 -map 1 -c:v mpeg2video -r 30000/1001 -c:a pcm_s24le -ar 48000"),
    ("mxf>mov", "-c:v mpeg2video -ar 48000"),
    ("wmv>wmv", "-c:v wmv2 -c:a wmav2 -ar 44100"),
    ("wmv>mkv", "-c:v wmv2 -c:a wmav2 -ar 44100", "is now flac"),
    ("ogv>ogv", "-c:v libvpx -deadline realtime -pix_fmt yuv420p -c:a libvorbis"),
]  # fmt: skip

REFUSALS = [
    ("mp4>webm", H264, "cannot hold h264 video"),
    ("avi>mp4", f"{H264} -c:a pcm_s16le", "no timestamps"),
    ("mp4>avi", f"{H264} -vf setpts=PTS+0.5/TB -fps_mode passthrough -bf 0", "ms apart"),
    ("mp4>wav", f"{H264} {TWO_TRACKS}", "2 audio tracks"),
    ("wav>mp3", f"{SOUND} -ac 6", "cannot hold 6 channels"),
    ("wav>wav", f"{SOUND} -ar 384000", "192000 Hz"),
    ("mp4>mp4", f"{H264} -an", "no audio"),
]


@pytest.fixture(scope="module")
def make(noisy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    parts = {name: folder / name for name in ("subtitles", "chapters")} | {"cover": folder / "cover.png"}
    parts["subtitles"].write_text("1\n00:00:00,400 --> 00:00:01,200\n<i>Début</i> & fin\n")
    parts["chapters"].write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=1\ntitle=One\n")
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=32x32", "-frames", 1, parts["cover"])
    ffmpeg("-i", noisy, "-af", "atrim=0.5:2.5,asetpts=N/SR/TB", folder / "sound.wav")

    def make(route, options, into):
        source, output = (
            into / f"{name}.{kind}" for name, kind in zip(("in", "out"), route.split(">"), strict=True)
        )
        pictures = ["-f", "lavfi", "-i", "testsrc=d=2:s=64x64:r=25"]
        ffmpeg(*pictures, "-i", folder / "sound.wav", *shlex.split(options.format(**parts)), source)
        return source, output

    return make


def name_of(case):
    return f"{case[0]} {case[1].replace(H264, 'h264').replace(HEVC, 'hevc').replace(VP9, 'vp9')}"


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_only_the_noise_changes(make, tmp_path, case):
    route, options, *said = case
    source, output = make(route, options, tmp_path)
    notes = clean_and_compare(source, output)
    assert all(words in notes for words in said)


@pytest.mark.parametrize("case", REFUSALS, ids=name_of)
def test_what_cannot_be_kept_is_refused(make, tmp_path, case):
    route, options, cause = case
    source, output = make(route, options, tmp_path)
    result = clean(source, output, check=False)
    assert result.returncode == 1 and cause in result.stderr.decode()
    assert os.listdir(tmp_path) == [source.name]
