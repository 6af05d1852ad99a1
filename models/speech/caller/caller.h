/* Selects the caller's speech from a call: the blocks that the gate passes, less the far leg's
 * echo, speech far quieter than the caller's, and whatever its user finds to be someone else's.
 *
 * Later audio can show that speech already read was not the caller's, as when a faint greeting
 * comes first. So the first and the latest blocks are kept, and reading then restarts from the
 * oldest of them. The results do not depend on how the samples are cut into chunks. */
#pragma once

#include "models/speech/caller/speech_block.h"
#include "models/speech/gate/gate.h"

typedef struct CallerSpeech CallerSpeech;

/* The model must outlive it. Each block takes 4 KB when it is kept. */
MUST_CHECK CallerSpeech *caller_speech_new(const GateModel *model, size_t kept_blocks,
                                           Error *error);

/* Wipes it. Takes NULL. */
void caller_speech_free(CallerSpeech *speech);

/* Fails if a block has been lost for lack of memory. Ask before relying on what was read. */
MUST_CHECK bool caller_speech_check(const CallerSpeech *speech, Error *error);

/* Takes 8 kHz samples up to the end of a block, and returns how many. `far` is the other leg at the
 * same instants, or NULL. Read it dry before it is given more, unless it has room to keep all. */
MUST_CHECK size_t caller_speech_push(CallerSpeech *speech, const int16_t *samples,
                                     const int16_t *far, size_t count);

/* The samples that must come before any more blocks can. */
size_t caller_speech_wanted_samples(const CallerSpeech *speech);

/* Starts another recording, which has its own line and level. A recording of a few seconds is too
 * short to measure those, so the next one continues it. */
void caller_speech_next_recording(CallerSpeech *speech);

/* Ends the audio, so that reading gives all that is left. */
void caller_speech_finish(CallerSpeech *speech);

/* Whether the reader must forget all that it has read. Ask before each read; it says so once. */
bool caller_speech_restarts(CallerSpeech *speech);

/* The caller's next block, or NULL. It lasts until the next push. */
const SpeechBlock *caller_speech_read(CallerSpeech *speech);

/* The kept blocks that reading has yet to reach. Any number of them may be released at once. */
size_t caller_speech_unread_blocks(const CallerSpeech *speech);

size_t caller_speech_recordings(const CallerSpeech *speech);

/* These list kept blocks, read or not: the caller's in one recording, and all that are audible. A
 * list lasts until the next list or push. */
Blocks caller_speech_recording(CallerSpeech *speech, size_t recording);
Blocks caller_speech_audible(CallerSpeech *speech);

/* Whether the loudest voice so far is fainter than callers are, so that the caller may be yet to
 * speak. */
bool caller_speech_is_faint(const CallerSpeech *speech);

/* Leaves out the blocks with positions from `first` up to `end`, and restarts. */
void caller_speech_leave_out(CallerSpeech *speech, size_t first, size_t end);

/* Likewise another speaker's blocks and their neighbours, in which the turns may overlap. */
void caller_speech_leave_out_turns(CallerSpeech *speech, Blocks turns);

/* Lets `listener` hear every block that the gate does, speech or not. */
void caller_speech_listen(CallerSpeech *speech, BlockListener *listener);
