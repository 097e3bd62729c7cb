/* Writing the profile's two files. */
#ifndef RX_OBSERVE_PROFILE_FILES_H
#define RX_OBSERVE_PROFILE_FILES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *bytes;
    size_t length;
} rx_text;

/* If `gathered`, this is collective on MPI_COMM_WORLD, whose first process writes for all. */
void rx_profile_write(const char *name, rx_text trace, rx_text summary, bool gathered);

#endif
