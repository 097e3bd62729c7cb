/* A look into Open MPI, which makes its record of a far process, and any endpoint, on first use. */
#ifndef TESTS_SCALE_RECORDS_H
#define TESTS_SCALE_RECORDS_H

int count_known_processes(void);

#endif
