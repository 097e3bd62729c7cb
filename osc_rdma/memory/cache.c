#include "memory/cache.h"

#include <string.h>

#include "core/part.h"
#include "core/threads/mutex.h"

static rx_mutex mutex;
static rx_cached_segment kept[RX_CACHED_SEGMENTS]; /* newest first */

void rx_segment_cache_take(rx_cached_segment segments[RX_CACHED_SEGMENTS])
{
    rx_mutex_enter(&mutex);
    memcpy(segments, kept, sizeof kept);
    memset(kept, 0, sizeof kept);
    rx_mutex_leave(&mutex);
}

void rx_segment_cache_keep(rx_cached_segment segment)
{
    rx_segment dropped = segment.segment;
    if (segment.label.token) {
        rx_mutex_enter(&mutex);
        dropped = kept[RX_CACHED_SEGMENTS - 1].segment;
        memmove(kept + 1, kept, sizeof kept - sizeof *kept);
        kept[0] = segment;
        rx_mutex_leave(&mutex);
    }
    rx_segment_release(&dropped);
}

void rx_segment_cache_forget(void)
{
    rx_cached_segment segments[RX_CACHED_SEGMENTS];
    rx_segment_cache_take(segments);
    for (int i = 0; i < RX_CACHED_SEGMENTS; i++)
        rx_segment_release(&segments[i].segment);
}

RX_PART(RX_STAGE_SEGMENTS, NULL, rx_segment_cache_forget);
