command_dependencies = [speechenhance_host_dep, libm, dependency('threads')]
# FFmpeg 5.1 or later
foreach name, version : {'libavformat': '59.27', 'libavcodec': '59.37', 'libavutil': '57.28',
                         'libswresample': '4.7', 'libebur128': '1.2'}
  library = dependency(name, version: '>=' + version, required: get_option('command'),
                       include_type: 'system')
  if not library.found()
    subdir_done()
  endif
  command_dependencies += library
endforeach

command_flags = ['-D_GNU_SOURCE']
command_dep = declare_dependency(
  link_with: static_library('command',
    'arguments.c', 'batch.c', 'cleaner.c', 'copier.c', 'decoder.c', 'demuxer.c', 'encoder.c',
    'formats.c', 'gate.c', 'job.c', 'losses.c', 'loudness.c', 'mp3.c', 'mp4.c', 'muxer.c', 'output.c',
    'pitches.c', 'settings.c', 'source.c', 'spectrogram.c', 'survey.c', 'timeline.c', 'track.c',
    'transcode.c', 'wav.c',
    c_args: command_flags, dependencies: command_dependencies),
  compile_args: command_flags, include_directories: '.', dependencies: command_dependencies)

command = executable('speech-enhance', 'main.c', dependencies: command_dep, install: true)
install_man('speech-enhance.1')
