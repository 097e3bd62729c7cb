#include "progress/sources.h"

#include "core/threads/biased.h"

struct rx_signs rx_signs;
_Atomic unsigned rx_source_count;
_Atomic bool rx_sources_are_cheap;
rx_source rx_sources[RX_MOST_SOURCES];

void rx_sources_add(rx_source source)
{
    static rx_mutex mutex;
    rx_mutex_enter(&mutex);
    RX_ASSERT(rx_source_count < RX_MOST_SOURCES);
    rx_sources[rx_source_count] = source;
    rx_source_count++;
    rx_sources_are_cheap |= source.descriptor < 0;
    rx_mutex_leave(&mutex);
}

void rx_sources_forget(void)
{
    rx_source_count = 0;
    rx_sources_are_cheap = false;
}

int rx_sources_look(void)
{
    RX_ASSERT(rx_biased_is_held());
    int events = 0;
    bool taken = false;
    for (unsigned i = 0, count = rx_source_count; i < count; i++) {
        int found = rx_sources[i].look ? rx_sources[i].look() : 0;
        taken |= found == RX_SOURCE_IS_TAKEN;
        events += found > 0 ? found : 0;
    }
    if (events)
        rx_sign_set(&rx_signs.traffic);
    return !events && taken ? RX_SOURCE_IS_TAKEN : events;
}

bool rx_sources_prepare(void)
{
    bool ready = true;
    for (unsigned i = 0, count = rx_source_count; i < count; i++)
        ready &= !rx_sources[i].prepare || rx_sources[i].prepare();
    return ready;
}
