/* Where in the program a call or an access was made. */
#ifndef RX_OBSERVE_CHECK_SITE_H
#define RX_OBSERVE_CHECK_SITE_H

#include "observe/check/caller.h"
#include "observe/check/check_message.h"

/* A site's key, which is the same in all processes that have the same files. */
typedef uint64_t rx_site;

/* The site of the MPI call that this thread is in. `call` is a constant. */
rx_site rx_site_here(const char *call);

/* `what` is a constant, such as "a load". */
rx_site rx_site_of(const rx_stack *stack, const char *what);

/* Makes a site known to another process, unless it knows it already. */
void rx_site_send(rx_site site, int process);
rx_check_message_reader rx_site_read;

typedef struct {
    char text[1000];
} rx_site_text;

/* As in "MPI_Put by rank 2 at halo.c:31 (exchange), from halo.c:90 (main)". May run addr2line. */
rx_site_text rx_site_describe(rx_site site, int rank);

void rx_sites_forget(void);

#endif
