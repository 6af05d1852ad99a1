/* Typed values as users write them, on the command line and in settings files. */
#pragma once

#include "common/base/error.h"

/* For ranges. Durations are in milliseconds, sizes in bytes, and rates are fractions. */
#define SECOND 1e3
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define YEAR (365.25 * DAY)
#define KIB 0x1p10
#define MIB 0x1p20
#define GIB 0x1p30
#define PERCENT 0.01

/* A number or a rate sets a double, a choice an int, and the others a 64-bit integer. */
typedef enum {
    VALUE_COUNT,
    VALUE_NUMBER,
    VALUE_RATE,
    VALUE_DURATION,
    VALUE_AGE, /* a duration without the unit "m", which might mean months */
    VALUE_SIZE,
    VALUE_SWITCH,
    VALUE_CHOICE,
} ValueType;

typedef struct {
    ValueType type;
    double least, most; /* no range if both are 0 */
    const char *words;  /* as in "aco|ga": each stands for its position, whatever the range */
} ValueRule;

typedef struct {
    char text[80];
} ValueText;

/* The error is meant to follow the value's name: "must be...". */
MUST_CHECK bool value_parse(const ValueRule *rule, const char *text, void *field, Error *error);

/* In a form that value_parse reads. */
ValueText value_format(const ValueRule *rule, const void *field);

/* As in "10ms to 1h". */
ValueText value_range(const ValueRule *rule);
