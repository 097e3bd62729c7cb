#include "core/debug.h"

#include <stdio.h>
#include <stdlib.h>

void rx_assertion_failed(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "rdmax: %s:%d: assertion failed: %s. This is a fault of rdmax.\n", file,
                  line, condition);
    abort();
}

int rx_section_depth(rx_section section, int delta)
{
    static _Thread_local int depths[RX_SECTION_COUNT];
    return depths[section] += delta;
}
