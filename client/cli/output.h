/* Replies for people and for programs. Both forms are made from a reply's JSON, whose keys are the
 * field names of timbre.proto, and whose suffixes (_ms, _seconds, _bytes, _rate) give the units. */
#pragma once

#include <stdbool.h>

#include "proto/json.h"

enum {
    OUTPUT_MAX_COLUMNS = 12
};

/* A table of them ends with {0}. */
typedef struct {
    const char *label;
    const char *key;
} Field;

typedef struct {
    char text[32];
} TimeText;

/* As in 2027-01-31T14:30:00Z; empty for 0. */
TimeText output_time(uint64_t time_ms);

/* Prints a line and releases `value`. */
void output_json(json_t *value);

/* Prints a message as JSON, or else as "label  value" for each field that has a value. */
void output_message(const ProtobufCMessage *message, bool json, const Field *fields);

/* Rows that come in pages, printed as a table or as {"`key`": [...]}. */
typedef struct {
    bool json;
    const char *key;
    const Field *columns;
    const char *if_empty; /* printed instead of an empty table */
    bool csv;             /* with every field, in place of the table */
    size_t rows;
    size_t widths[OUTPUT_MAX_COLUMNS];
} Listing;

/* Prints the rows that `page` has under the listing's key. */
void listing_add(Listing *listing, const ProtobufCMessage *page);
void listing_finish(const Listing *listing);

/* Both, for a listing of one page. */
void listing_print(Listing *listing, const ProtobufCMessage *page);
