/* A check for a shared sound, where customers are too few for a regression: nearest neighbours
 * among them should score no higher than the best of so many of the calibration's strangers. A
 * nearest neighbour is nearly always of the same sex, so the mix of sexes hardly matters. */
#pragma once

#include "models/decision/calibration.h"

enum {
    FEW_CUSTOMERS_MAX = 19
};

/* Number 0 is the claimed customer. */
typedef struct {
    double unit; /* calibration_impostor_deviation */
    size_t count;
    float call[FEW_CUSTOMERS_MAX];                     /* its scores against the others */
    float pairs[FEW_CUSTOMERS_MAX][FEW_CUSTOMERS_MAX]; /* off the diagonal */
} FewCustomers;

/* The typical score of a nearest neighbour, the call's and each voiceprint's. */
double few_customers_nearest(const FewCustomers *few);

/* What to add to a calibrated threshold. It is 0 unless `nearest` is unusually high. */
double few_customers_margin(size_t count, double nearest, const Calibration *calibration);
