#include "window/reuse.h"

#include <string.h>

#include "core/mutex.h"

static rx_mutex mutex;
static rx_spare kept[RX_SPARES]; /* newest first */

void rx_spares_take(rx_spare spares[RX_SPARES])
{
    rx_mutex_enter(&mutex);
    memcpy(spares, kept, sizeof kept);
    memset(kept, 0, sizeof kept);
    rx_mutex_leave(&mutex);
}

void rx_spares_keep(rx_spare spare)
{
    rx_segment dropped = spare.segment;
    if (spare.label.token) {
        rx_mutex_enter(&mutex);
        dropped = kept[RX_SPARES - 1].segment;
        memmove(kept + 1, kept, sizeof kept - sizeof *kept);
        kept[0] = spare;
        rx_mutex_leave(&mutex);
    }
    rx_segment_release(&dropped);
}

void rx_spares_forget(void)
{
    rx_spare spares[RX_SPARES];
    rx_spares_take(spares);
    for (int i = 0; i < RX_SPARES; i++)
        rx_segment_release(&spares[i].segment);
}
