server_sources += custom_target(
  input: files(
    'embed.py',
    'index.html', 'console.css', 'icon.svg',
    'api.js', 'audio.js', 'charts.js', 'dom.js', 'main.js', 'recorder.js', 'rows.js', 'words.js',
    'pages/calls.js', 'pages/customers.js', 'pages/fraud.js', 'pages/report.js',
    'pages/timeline.js', 'pages/try.js',
  ),
  output: 'console_files.c',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'],
)
