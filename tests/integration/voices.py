"""Real speech from Debian's Asterisk prompts, as 8 kHz s16le bytes."""

import functools
import wave
from pathlib import Path

SOUNDS = Path("/usr/share/asterisk/sounds")
VOICES = {"en": "en_US_f_Allison", "fr": "fr_CA_f_June", "it": "it_IT_m_Carlo",
          "ru": "ru_RU_f_IvrvoiceRU"}
BYTES_PER_SECOND = 16000


@functools.cache
def all_speech(voice):
    """Several minutes of one voice. Some prompts share a take, so only the long ones are used."""
    parts = []
    for path in sorted((SOUNDS / VOICES[voice]).glob("*.wav")):
        if path.stat().st_size > 2 * BYTES_PER_SECOND and not path.name.startswith(("tt-", "conf")):
            with wave.open(str(path)) as file:
                parts.append(file.readframes(file.getnframes()))
    return b"".join(parts)


def speech(voice, start, seconds):
    first, size = (2 * round(time * 8000) for time in (start, seconds))
    audio = all_speech(voice)[first:first + size]
    assert len(audio) == size
    return audio


def enrollment(voice):
    return speech(voice, 0, 30)


def take(voice, number=0):
    """Twelve seconds that neither the enrollment nor any other take has; numbers go up to 20."""
    return speech(voice, 30 + 12 * number, 12)


def hold_music(seconds):
    with wave.open(str(SOUNDS.parent / "moh/macroform-cold_day.wav")) as file:
        return file.readframes(8000 * seconds)


def write_wav(path, audio, rate=8000):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(audio)
    return path
