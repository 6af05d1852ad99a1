#include "models/speech/caller/caller.h"

#include <math.h>
#include <string.h>

#include "common/audio/decoder.h"
#include "common/base/memory.h"
#include "models/speech/caller/echo.h"
#include "models/speech/caller/level.h"

enum {
    WARM_UP_BLOCKS = 8,     /* of speech, before the level is trusted */
    LEAST_WRONG_BLOCKS = 4, /* read, and now found too quiet, that call for a restart */
    NEARBY_BLOCKS = 2 * BLOCK_LOOK_AHEAD + 1,
    LEAST_FREE_FRAMES = 3, /* of a block, that are not echo */
    SHORT_RECORDING_SAMPLES = 5 * AUDIO_RATE_HZ,
};
static const float FAINT_DB = -40;    /* 99% of real callers are louder */
static const float LEAST_RISE_DB = 3; /* of the caller's level, before a restart is considered */

struct CallerSpeech {
    SpeechBlock unsettled[BLOCK_LOOK_AHEAD + 1]; /* awaiting the gate's answer */
    Lanes energies[NEARBY_BLOCKS];
    const GateModel *model;
    size_t kept_blocks;
    Gate *gate;
    BlockListener listener;
    EchoDetector echo;
    size_t file_samples; /* since caller_speech_next_recording was last called */
    size_t position;
    size_t recording;
    bool finished;

    float level_db;        /* the caller's, in this recording */
    float lowest_level_db; /* by which any of its blocks was read */
    bool restarts;

    bool failed; /* there was no memory for a block */
    size_t count;
    size_t decided;             /* the blocks before this one may be read */
    size_t next;                /* to read */
    const SpeechBlock **listed; /* the latest list, in the room after `blocks` */
    SpeechBlock *blocks[];
};

static bool same_recording(const CallerSpeech *speech, size_t one, size_t other)
{
    return speech->blocks[one]->recording == speech->blocks[other]->recording;
}

static void restart(CallerSpeech *speech)
{
    for (size_t i = 0; i < speech->count; i++)
        speech->blocks[i]->read = false;
    speech->next = 0;
    speech->lowest_level_db = INFINITY;
    speech->restarts = true;
}

/* Judges the blocks of one recording again, by its level so far. */
static void judge(CallerSpeech *speech, size_t start, size_t end)
{
    const size_t count = end - start;
    const bool ended = speech->finished || speech->blocks[start]->recording < speech->recording;
    SpeechBlock *const *blocks = speech->blocks + start;
    speech->level_db = level_of_caller((Blocks){(const SpeechBlock *const *)blocks, count});
    const size_t decided = level_mark(blocks, count, speech->level_db);
    speech->decided = start + (ended ? count : count < WARM_UP_BLOCKS ? 0 : decided);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += blocks[i]->read && !blocks[i]->loud;
    if (wrong >= LEAST_WRONG_BLOCKS && speech->level_db > speech->lowest_level_db + LEAST_RISE_DB)
        restart(speech);
}

static void judge_latest(CallerSpeech *speech)
{
    size_t start = speech->count;
    while (start > 0 && same_recording(speech, start - 1, speech->count - 1))
        start--;
    if (start < speech->count)
        judge(speech, start, speech->count);
}

/* What has been left out may have set a recording's level. */
static void judge_all(CallerSpeech *speech)
{
    for (size_t start = 0, end = 1; speech->restarts && end <= speech->count; end++) {
        if (end == speech->count || !same_recording(speech, start, end)) {
            judge(speech, start, end);
            start = end;
        }
    }
}

/* The oldest block that is not the caller's goes, so that a long announcement cannot push the
 * caller out. Failing that the middle one does, which keeps both the opening and the latest speech.
 */
static SpeechBlock *evict(CallerSpeech *speech)
{
    const size_t older = speech->count - speech->count / 4;
    size_t index = 0;
    while (index < older && speech->blocks[index]->audible)
        index++;
    index = index < older ? index : speech->count / 2;
    SpeechBlock *block = speech->blocks[index];
    memmove(speech->blocks + index, speech->blocks + index + 1,
            (--speech->count - index) * sizeof(SpeechBlock *));
    speech->next -= speech->next > index;
    return block;
}

static float range_db(const Lanes *energies, size_t count)
{
    float quietest = INFINITY, loudest = 0;
    for (size_t i = 0; i < count * LANES; i++) {
        quietest = MIN(quietest, energies[i / LANES].lane[i % LANES]);
        loudest = MAX(loudest, energies[i / LANES].lane[i % LANES]);
    }
    return 10 * log10f((loudest + 1) / (quietest + 1));
}

/* `index` is the gate's, of the block that it has just passed. */
static void keep(CallerSpeech *speech, size_t index, uint16_t echo)
{
    SpeechBlock *block =
        speech->count < speech->kept_blocks ? malloc(sizeof *block) : evict(speech);
    speech->failed |= !block;
    if (!block)
        return;
    speech->blocks[speech->count++] = block;
    *block = speech->unsettled[index % COUNT_OF(speech->unsettled)];
    block->echo = echo;
    const float *energy = speech->energies[index % NEARBY_BLOCKS].lane;
    float loudest = -1;
    for (unsigned f = 0; f < LANES; f++) {
        if (!(echo >> f & 1) && energy[f] > loudest) {
            loudest = energy[f];
            block->peak = (uint16_t)f;
        }
    }
    block->level_db = 10 * log10f((loudest + 1) / BLOCK_FULL_SCALE_ENERGY);
    block->range_db = range_db(speech->energies, MIN(index + 1 + BLOCK_LOOK_AHEAD, NEARBY_BLOCKS));
    judge_latest(speech);
}

static void on_block(void *context, const Block *block)
{
    CallerSpeech *speech = context;
    SpeechBlock *latest = &speech->unsettled[block->index % COUNT_OF(speech->unsettled)];
    speech->energies[block->index % NEARBY_BLOCKS] = block->energy;
    memcpy(latest->samples, block->samples, sizeof latest->samples);
    latest->position = speech->position++;
    latest->recording = speech->recording;
    echo_add_block(&speech->echo, speech->model, block);
    if (!block->settled_speech)
        return;
    const size_t settled = block->index - BLOCK_LOOK_AHEAD;
    const uint16_t echo = echo_frames(&speech->echo, settled);
    if (LANES - __builtin_popcount(echo) >= LEAST_FREE_FRAMES)
        keep(speech, settled, echo);
}

CallerSpeech *caller_speech_new(const GateModel *model, size_t kept_blocks, Error *error)
{
    CallerSpeech *speech =
        memory_new(1, sizeof *speech + 2 * kept_blocks * sizeof(SpeechBlock *), error);
    if (!speech)
        return NULL;
    speech->model = model;
    speech->kept_blocks = kept_blocks;
    speech->listed = (const SpeechBlock **)speech->blocks + kept_blocks;
    speech->lowest_level_db = INFINITY;
    speech->listener = (BlockListener){.on_block = on_block, .context = speech};
    if ((speech->gate = gate_new(model, error))) {
        gate_listen(speech->gate, &speech->listener);
        return speech;
    }
    caller_speech_free(speech);
    return NULL;
}

void caller_speech_free(CallerSpeech *speech)
{
    if (!speech)
        return;
    gate_free(speech->gate);
    for (size_t i = 0; i < speech->count; i++)
        memory_wipe_free(speech->blocks[i], sizeof(SpeechBlock));
    memory_wipe_free(speech, sizeof *speech);
}

bool caller_speech_check(const CallerSpeech *speech, Error *error)
{
    return !speech->failed || error_set(error, "out of memory for the caller's speech");
}

size_t caller_speech_wanted_samples(const CallerSpeech *speech)
{
    return gate_wanted_samples(speech->gate);
}

size_t caller_speech_push(CallerSpeech *speech, const int16_t *samples, const int16_t *far,
                          size_t count)
{
    if (speech->finished)
        return count;
    count = MIN(count, gate_wanted_samples(speech->gate));
    speech->file_samples += count;
    echo_push(&speech->echo, far, count);
    gate_push(speech->gate, samples, count);
    return count;
}

void caller_speech_finish(CallerSpeech *speech)
{
    gate_finish(speech->gate);
    speech->finished = true;
    judge_latest(speech);
}

void caller_speech_next_recording(CallerSpeech *speech)
{
    const bool continues = speech->file_samples < SHORT_RECORDING_SAMPLES;
    speech->file_samples = 0;
    if (continues || speech->finished)
        return;
    gate_finish(speech->gate);
    gate_restart(speech->gate);
    memset(&speech->echo, 0, sizeof speech->echo);
    speech->recording++;
    judge_latest(speech);
    speech->lowest_level_db = INFINITY;
}

bool caller_speech_restarts(CallerSpeech *speech)
{
    const bool restarts = speech->restarts;
    judge_all(speech);
    speech->restarts = false;
    return restarts;
}

const SpeechBlock *caller_speech_read(CallerSpeech *speech)
{
    while (speech->next < speech->decided) {
        SpeechBlock *block = speech->blocks[speech->next++];
        block->read = block->loud;
        if (block->read && block->recording == speech->recording)
            speech->lowest_level_db = MIN(speech->lowest_level_db, speech->level_db);
        if (block->read)
            return block;
    }
    return NULL;
}

size_t caller_speech_unread_blocks(const CallerSpeech *speech)
{
    return speech->count - speech->next;
}

size_t caller_speech_recordings(const CallerSpeech *speech)
{
    return speech->recording + 1;
}

Blocks caller_speech_recording(CallerSpeech *speech, size_t recording)
{
    judge_all(speech);
    size_t count = 0;
    for (size_t i = 0; i < speech->decided; i++)
        if (speech->blocks[i]->loud && speech->blocks[i]->recording == recording)
            speech->listed[count++] = speech->blocks[i];
    return (Blocks){speech->listed, count};
}

Blocks caller_speech_audible(CallerSpeech *speech)
{
    judge_all(speech);
    size_t count = 0;
    for (size_t i = 0; i < speech->count; i++)
        if (speech->blocks[i]->audible)
            speech->listed[count++] = speech->blocks[i];
    return (Blocks){speech->listed, count};
}

bool caller_speech_is_faint(const CallerSpeech *speech)
{
    return speech->level_db < FAINT_DB;
}

void caller_speech_leave_out(CallerSpeech *speech, size_t first, size_t end)
{
    for (size_t i = 0; i < speech->count; i++)
        speech->blocks[i]->left_out |=
            speech->blocks[i]->position >= first && speech->blocks[i]->position < end;
    restart(speech);
}

void caller_speech_leave_out_turns(CallerSpeech *speech, Blocks turns)
{
    for (size_t i = 0, t = 0; i < speech->count; i++) {
        SpeechBlock *block = speech->blocks[i];
        while (t < turns.count && turns.items[t]->position + 1 < block->position)
            t++;
        block->left_out |= t < turns.count && turns.items[t]->position <= block->position + 1;
    }
    restart(speech);
}

void caller_speech_listen(CallerSpeech *speech, BlockListener *listener)
{
    gate_listen(speech->gate, listener);
}
