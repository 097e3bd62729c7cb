/* Reading and showing the info keys of a window. */
#ifndef RX_HOST_INFO_H
#define RX_HOST_INFO_H

#include "host/ompi.h"

/* Copies an info value, cut to fit, and returns whether the key is set. */
bool rx_info_get(opal_info_t *info, const char *key, char *value, int capacity);

/* Given a key and the value asked for, returns the value that holds from now on. */
typedef const char *rx_info_filter(ompi_win_t *win, const char *key, const char *value);

/* Drops the keys that the program gave, on an Open MPI that would show them whether or not they
 * count.
 */
void rx_info_reset(ompi_win_t *win);

/* Shows `value`, unless it is empty, in MPI_Win_get_info, and passes later changes through
 * `filter`, which is the same in every call. Unless the key `may_change`, an Open MPI may leave
 * that out. */
void rx_info_publish(ompi_win_t *win, const char *key, const char *value, rx_info_filter *filter,
                     bool may_change);

#endif
