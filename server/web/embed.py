"""Writes the console's files as the table of server/transport/http/console.h.

    embed.py FILE... OUTPUT.c
"""

import os
import sys
from pathlib import Path

TYPES = {".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8",
         ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}


def row(path: Path) -> str:
    name = os.path.relpath(path, Path(__file__).parent).removesuffix("index.html")
    data = path.read_bytes()
    numbers = ",".join(map(str, data))
    return (f'{{"/{name}", "{TYPES[path.suffix]}", '
            f'{{(const uint8_t[]){{{numbers}}}, {len(data)}}}}},\n')


rows = "".join(row(Path(name)) for name in sys.argv[1:-1])
Path(sys.argv[-1]).write_text('#include "server/transport/http/console.h"\n'
                              f"const ConsoleFile CONSOLE_FILES[] = {{\n{rows}{{0}}}};\n")
