#include "server/operations/notices.h"

#include "common/base/percent.h"

enum {
    MAX_WARNINGS = 2
};

bool notices_read(const Service *service, Db *db, Notices *notices, Error *error)
{
    *notices =
        (Notices){.warnings = arena_take(&db->sql.arena, MAX_WARNINGS, sizeof(char *), error)};
    Error *texts = arena_take(&db->sql.arena, MAX_WARNINGS, sizeof *texts, error);
    SharedModel *model =
        texts && notices->warnings ? model_registry_current(service->models, db, error) : NULL;
    if (!model)
        return false;
    notices->strictest_rate = percent_at_least(model_strictest_rate(model->model)) / 100;
    notices->count += shared_model_is_coarse(model, &texts[notices->count]);
    shared_model_release(model);
    if (damage_count(db->damage))
        error_format(&texts[notices->count++], DAMAGE_NOTICE, damage_count(db->damage));
    for (size_t i = 0; i < notices->count; i++)
        notices->warnings[i] = texts[i].message;
    return true;
}
