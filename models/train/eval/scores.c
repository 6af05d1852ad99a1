#include "models/train/eval/scores.h"

#include <math.h>
#include <strings.h>

#include "common/base/memory.h"
#include "common/console/cells.h"
#include "common/console/table.h"

enum {
    LABEL,
    SCORE,
    ID,
    PATH,
    GENDER,
    DECISION
};

typedef struct {
    Scores *scores;
    size_t capacity;
    size_t target_count;
} Reading;

static bool read_score(const char *cell, double *score, Error *error)
{
    *score = -INFINITY;
    return !*cell || cell_number(cell, score) ||
           error_set(error, "the score must be a number or empty, not '%s'", cell);
}

static bool read_decision(const char *cell, Decision *decision, Error *error)
{
    *decision = strcasecmp(cell, "accept") == 0   ? DECISION_ACCEPT
                : strcasecmp(cell, "reject") == 0 ? DECISION_REJECT
                                                  : DECISION_INCONCLUSIVE;
    return *decision != DECISION_INCONCLUSIVE || !*cell || strcasecmp(cell, "inconclusive") == 0 ||
           error_set(error, "the decision must be accept, reject or inconclusive, not '%s'", cell);
}

static bool read_name(Names *names, const char *cell, uint32_t *number, Error *error)
{
    size_t found = NO_NUMBER;
    const bool read = !*cell || names_add(names, cell, &found, error);
    *number = (uint32_t)found;
    return read;
}

static bool read_cells(Scores *scores, const Row *row, ScoreRow *out, Error *error)
{
    Sex sex = SEX_UNKNOWN;
    Decision decision = DECISION_INCONCLUSIVE;
    if (!read_score(row->cells[SCORE], &out->score, error) ||
        !cell_sex(row->cells[GENDER], &sex, error) ||
        !read_decision(row->cells[DECISION], &decision, error))
        return false;
    if (out->score == -INFINITY && decision == DECISION_ACCEPT)
        decision = DECISION_INCONCLUSIVE;
    out->sex = (uint8_t)sex;
    out->decision = (uint8_t)decision;
    scores->has_decisions |= *row->cells[DECISION] != '\0';
    return read_name(&scores->ids, row->cells[ID], &out->id, error) &&
           read_name(&scores->tests, row->cells[PATH], &out->test, error);
}

static bool add_row(void *context, const Row *row, Error *error)
{
    Reading *reading = context;
    Scores *scores = reading->scores;
    Label label = LABEL_UNKNOWN;
    if (!cell_label(row->cells[LABEL], &label, error))
        return false;
    if (label == LABEL_UNKNOWN) {
        scores->unlabelled_count++;
        return true;
    }
    ScoreRow *rows =
        memory_grow(scores->rows, &reading->capacity, scores->count + 1, sizeof *rows, error);
    if (!rows)
        return false;
    scores->rows = rows;
    rows[scores->count] = (ScoreRow){.target = label == LABEL_TARGET};
    reading->target_count += label == LABEL_TARGET;
    return read_cells(scores, row, &rows[scores->count++], error);
}

bool scores_read(const char *path, const char *score_column, Scores *scores, Error *error)
{
    const Column columns[] = {
        [LABEL] = {.name = "label", COLUMN_PRESENT},
        [SCORE] = {.name = score_column, COLUMN_PRESENT},
        [ID] = {"id", COLUMN_OPTIONAL, "speaker"},
        [PATH] = {"path", COLUMN_OPTIONAL, "file"},
        [GENDER] = {"gender", COLUMN_OPTIONAL, "sex"},
        [DECISION] = {.name = "decision"},
    };
    *scores = (Scores){0};
    Reading reading = {.scores = scores};
    if (!table_read(path, &(TableReader){columns, COUNT_OF(columns), add_row, &reading}, error))
        return false;
    if (reading.target_count == 0 || reading.target_count == scores->count)
        return error_set(error, "%s: no trial is labelled %s, and error rates need both kinds",
                         path, reading.target_count ? "nontarget" : "target");
    return true;
}

void scores_clear(Scores *scores)
{
    free(scores->rows);
    names_clear(&scores->ids);
    names_clear(&scores->tests);
    *scores = (Scores){0};
}
