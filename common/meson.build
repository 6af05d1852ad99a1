subdir('base')
subdir('settings')
subdir('console')
subdir('audio')
