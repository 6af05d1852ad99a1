#include <string.h>

#include "client/cli/commands/commands.h"
#include "client/cli/session.h"
#include "common/console/text.h"

static bool run(Invocation *invocation, Error *error)
{
    char *row = invocation->arguments[0], *mark = invocation->arguments[1];
    size_t sequence;
    if (!text_to_count(row, &sequence))
        return error_set(error, "'%s' is not a row's number, as timbre audit shows it", row);
    return session_change(
        invocation->globals,
        REQUEST(MARK, .mark = MESSAGE(Mark, mark, .sequence = sequence, .outcome = mark)), row,
        strcmp(mark, "none") == 0 ? "unmarked" : "marked", error);
}

const Command mark_command = {
    .name = "mark",
    .arguments = "ROW fraud|genuine|none",
    .summary = "Confirm a past decision or finding as fraud or as genuine",
    .details = "ROW is its number in timbre audit. The report counts marks; they change no "
               "voiceprint, lock or threshold.",
    .least_arguments = 2,
    .most_arguments = 2,
    .run = run,
};
