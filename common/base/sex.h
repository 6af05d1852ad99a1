#pragma once

typedef enum {
    SEX_UNKNOWN,
    SEX_FEMALE,
    SEX_MALE,
} Sex;
