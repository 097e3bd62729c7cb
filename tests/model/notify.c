#include "model.h"

#include <rdmax.h>

/* Fetch-and-op and compare-and-swap have no notified form. */
bool area_is_notified(const struct round *round, size_t area)
{
    if (!options.notify || !round_is_passive(round) || area >= COUNTERS ||
        mix(round->seed, area) % 4 == 0)
        return false;
    for (const struct op *op = round->ops; op < round->ops + round->op_count; op++)
        if (op->area == area && op->call > GET_ACCUMULATE)
            return false;
    return true;
}

void await_notified_areas(struct execution *x)
{
    const struct round *round = x->round;
    for (size_t area = 0; area < round->area_count; area++) {
        if (round->areas[area].target != x->window->rank || !area_is_notified(round, area))
            continue;
        MPI_Count operations = 0, counted;
        for (const struct op *op = round->ops; op < round->ops + round->op_count; op++)
            operations += op->area == area;
        MPIX_Win_wait_notify_value(x->window->win, (int)area, operations);
        if (round->areas[area].size > 0)
            serial_check_area(x, &round->areas[area]);
        MPIX_Win_reset_notify_value(x->window->win, (int)area, &counted);
        if (counted != operations)
            fail("%lld operations have been counted as %lld", operations, counted);
    }
}
