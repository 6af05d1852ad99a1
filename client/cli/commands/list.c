#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/session.h"

static const Field COLUMNS[] = {
    {"ID", "id"},
    {"ENROLLED", "enrolled_ms"},
    {"LAST USED", "used_ms"},
    {"SPEECH", "speech_seconds"},
    {"MODEL", "model"},
    {"LOCKED UNTIL", "locked_until_ms"},
    {0},
};

static bool run(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    Listing listing = {session->json, "speakers", COLUMNS, .if_empty = "No one is enrolled."};
    Timbre__V1__Page *page = MESSAGE(Page, page, .limit = PAGE_ROWS);
    do {
        const Reply *reply =
            session_ask(session, REQUEST(LIST, .list = page), REPLY(SPEAKERS), error);
        if (!reply)
            return false;
        listing_add(&listing, &reply->speakers->base);
        session->printed = true;
        page->after = reply->speakers->next;
    } while (*page->after);
    listing_finish(&listing);
    return true;
}

const Command list_command = {
    .name = "list",
    .summary = "List the enrolled speakers",
    .run = run,
};
