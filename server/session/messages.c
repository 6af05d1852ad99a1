/* Parts that several replies have. */
#include "server/operations/operations.h"

Timbre__V1__Rights rights_message(unsigned rights)
{
    return (Timbre__V1__Rights){MESSAGE(rights), .verify = (rights & RIGHT_VERIFY) != 0,
                                .enroll = (rights & RIGHT_ENROLL) != 0,
                                .admin = (rights & RIGHT_ADMIN) != 0};
}

Timbre__V1__Score score_message(AuditScore score)
{
    return (Timbre__V1__Score){MESSAGE(score), .score = score.score, .threshold = score.threshold,
                               .log_likelihood_ratio = score.log_likelihood_ratio,
                               .false_accept_rate = score.false_accept_rate};
}

void *messages_new(Db *db, size_t count, size_t size, Error *error)
{
    void **pointers = arena_take(&db->sql.arena, count, sizeof *pointers + size, error);
    for (size_t i = 0; pointers && i < count; i++)
        pointers[i] = (char *)(pointers + count) + i * size;
    return pointers;
}
