server_sources += files('dispatch.c', 'session.c')
