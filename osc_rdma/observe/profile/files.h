/* Writing the profile's two files. */
#ifndef RX_OBSERVE_PROFILE_FILES_H
#define RX_OBSERVE_PROFILE_FILES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *bytes;
    size_t length;
} rx_text;

/* What one process has to write. */
typedef struct {
    rx_text trace, costs, windows;
} rx_profile_texts;

/* If `gathered`, this is collective on MPI_COMM_WORLD, whose first process writes for all. */
void rx_profile_write(const char *name, const rx_profile_texts *texts, bool gathered);

#endif
