/* The scenarios of tests/device/suite, which share a program because starting a job is slow. */
#ifndef DEVICE_SCENARIOS_H
#define DEVICE_SCENARIOS_H

#include "placement.h"

/* staging.c */
void idle_device(enum flavour flavour);
void warning(enum flavour flavour);
void one_rank_cannot_register(enum flavour flavour);
void absent_owner(enum flavour flavour);
void failed_copy(enum flavour flavour);

/* thrift.c */
void strided_in_one_copy(enum flavour flavour);
void host_memory_asserted(enum flavour flavour);

/* transfers.c */
void epochs(enum flavour flavour);
void sizes(enum flavour flavour);
void derived_types(enum flavour flavour);
void megabytes(enum flavour flavour);
void long_strided(enum flavour flavour);
void odd_bytes(enum flavour flavour);

/* atomics.c */
void single_elements(enum flavour flavour);
void padded_pairs(enum flavour flavour);
void contention(enum flavour flavour);

/* regions.c */
void mixed_regions(enum flavour flavour);
void adjacent_regions(enum flavour flavour);
void absolute_addresses(enum flavour flavour);

#endif
