/* Writing CSV (RFC 4180) that a spreadsheet opens with its text as text. */
#pragma once

#include <jansson.h>

/* Both take a flat object of a reply's JSON. The header starts the file, and names its keys. */
void csv_print_header(json_t *object);
void csv_print_row(json_t *object);
