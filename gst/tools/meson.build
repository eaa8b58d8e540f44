command_dependencies = [element_dep, dependency('gio-2.0', version: '>=2.68')]
foreach name : ['gstreamer-pbutils-1.0', 'gstreamer-video-1.0', 'gstreamer-fft-1.0']
  command_dependencies += dependency(name)
endforeach

command_static = static_library('command',
  'align.c', 'batch.c', 'ebml.c', 'encoder.c', 'enhancer.c', 'finish.c', 'formats.c', 'job.c',
  'layout.c', 'matroska.c', 'matroska_head.c', 'metadata.c', 'monitor.c', 'mp4.c', 'pipeline.c',
  'priming.c', 'range.c', 'repair.c', 'rewrite.c', 'spectrogram.c', 'subtitles.c', 'survey.c',
  'transcode.c', 'trim.c', 'video.c', 'wav.c',
  c_args: '-fno-sanitize=alignment', # GStreamer's GST_READ macros load unaligned on purpose
  dependencies: command_dependencies)
command_dep = declare_dependency(link_with: command_static, include_directories: '.',
  dependencies: command_dependencies)

command = executable('speech-enhance', 'main.c',
  c_args: version_flag, dependencies: command_dep, install: true)
install_man('speech-enhance.1')
