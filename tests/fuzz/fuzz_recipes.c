/* Recipes, which must read back as they are written, and the daemon's configuration file. */
#include <string.h>

#include "models/evidence/recipe.h"
#include "server/runtime/config.h"
#include "tests/fuzz/fuzz.h"

static void check_round_trip(const Recipe *recipe)
{
    Recipe again;
    Writer first = {0}, second = {0};
    recipe_write(recipe, &first);
    insist(recipe_parse(&again, writer_span(&first), "written", &(Error){0}));
    recipe_write(&again, &second);
    insist(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
    free(first.bytes);
    free(second.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    Recipe recipe;
    if (recipe_parse(&recipe, (Span){data, size}, "input", &error))
        check_round_trip(&recipe);
    Config config;
    config_init(&config);
    fuzz_write("settings", (Span){data, size});
    if (config_read(&config, "settings", NULL, &error) && config_finish(&config, &error))
        insist(config.threads > 0 && config.policy.false_accept_rate > 0);
    return 0;
}
