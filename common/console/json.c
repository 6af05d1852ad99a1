#include "common/console/json.h"

bool json_print_line(json_t *value, Error *error)
{
    const bool printed = json_dumpf(value, stdout, JSON_REAL_PRECISION(9)) == 0 && puts("") != EOF;
    json_decref(value);
    return printed || error_set(error, "cannot write the output as JSON");
}
