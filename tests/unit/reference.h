/* The reductions as the MPI standard defines them, one packed element at a time, in the widest
 * arithmetic. It shares no code or table with the kernels. */
#ifndef UNIT_REFERENCE_H
#define UNIT_REFERENCE_H

#include "core/data/kernel.h"

size_t reference_size(rx_type type);
/* The bytes of a pair's value, or 0 for other types. */
size_t reference_cut(rx_type type);
bool reference_defines(rx_code code, rx_type type);
void reference_reduce(rx_code code, rx_type type, unsigned char *target,
                      const unsigned char *source);

/* Fills `bytes` with elements: integers of the whole range, with many zeros and extremes; reals
 * whose sums and products are exact; pairs with many ties. */
void random_elements(rx_type type, unsigned char *elements, size_t bytes);

/* Zeroes the bytes of each long double that hold no part of its value. */
void clear_padding(rx_type type, unsigned char *elements, size_t bytes);

#endif
