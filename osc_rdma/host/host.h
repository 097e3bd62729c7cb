/* The running Open MPI: whether we fit it, and the services whose form differs by version. */
#ifndef RX_HOST_HOST_H
#define RX_HOST_HOST_H

#include "host/ompi.h"

/* Whether this build can run in the Open MPI that loaded it. Says so on stderr if not. */
bool rx_host_fits(void);

/* Whether MPI or its last session is ending, so that the host frees the windows that are left, each
 * rank by itself. The answer needs rx_host_watch_for_end, after MPI has started. */
bool rx_host_is_ending(void);
void rx_host_watch_for_end(void);
void rx_host_forget(void);

/* Has MPI_Finalize call a function first, while every rank still makes progress. Only the first
 * request counts. A program that has only sessions has no such moment. */
void rx_host_before_finalize(void (*function)(void));

/* Whether MPI is ending, or MPI_Finalize has begun to wait for the other ranks. */
bool rx_host_is_closing(void);

/* Makes the ranks that this one spawns look for plug-ins where it did. */
void rx_host_hand_on_path(void);

/* What the host's shared-memory BTL may yet need of /dev/shm. Its files there are sparse, so it
 * dies of SIGBUS if others take the room. */
uint64_t rx_host_shared_bytes(void);

/* Whether the PML sends over BTLs, and so over no faster network than ours. */
bool rx_host_pml_uses_btls(void);

/* The same on all processes that Open MPI takes to share a node. */
uint64_t rx_host_node(void);

/* This process's number in its job, which is its rank in MPI_COMM_WORLD. */
unsigned rx_host_process(void);

int rx_error_class(rx_status status);
bool rx_host_errors_are_fatal(const ompi_win_t *win);
bool rx_host_is_verbose(void);

/* The host releases a window's info and Fortran handle even if we refuse to free it. The first call
 * protects them, and hides the handle in `*index`, which starts as 0. The second puts it back. */
void rx_host_spare_window(ompi_win_t *win, int *index);
void rx_host_restore_window(ompi_win_t *win, int *index);

/* Writes one line to stderr. */
RX_PRINTF(1, 2) void rx_say(const char *format, ...);

uint64_t rx_hash(uint64_t seed, const void *data, size_t length);

/* Copies an info value, cut to fit, and returns whether the key is set. */
bool rx_info_get(opal_info_t *info, const char *key, char *value, int capacity);

/* Given a key and the value asked for, returns the value that holds from now on. */
typedef const char *rx_info_filter(ompi_win_t *win, const char *key, const char *value);

/* Drops the keys that the program gave, on a host that would show them whether or not they count.
 */
void rx_info_reset(ompi_win_t *win);

/* Shows `value`, unless it is empty, in MPI_Win_get_info, and passes later changes through
 * `filter`, which is the same in every call. Unless the key `may_change`, a host may leave that
 * out. */
void rx_info_publish(ompi_win_t *win, const char *key, const char *value, rx_info_filter *filter,
                     bool may_change);

#endif
