/* Before each round, changes what is attached to a dynamic window so that it covers the round's
 * areas. Some regions stay, so peers can rely on what they cached; others come back with other
 * bounds, so they must not. */
#include "model.h"

#include <stdlib.h>

static bool overlap(struct region a, struct region b)
{
    return a.start < b.end && b.start < a.end;
}

static bool is_free(const struct regions *attached, struct region wanted)
{
    for (size_t i = 0; i < attached->count; i++)
        if (overlap(attached->list[i], wanted))
            return false;
    return true;
}

static void append(struct regions *regions, struct region region)
{
    regions->list = grow(regions->list, regions->count, sizeof *regions->list);
    regions->list[regions->count++] = region;
}

static struct regions own_areas(const struct execution *x)
{
    struct regions areas = {0};
    for (size_t i = 0; i < x->round->area_count; i++) {
        const struct area *area = &x->round->areas[i];
        if (area->target == x->window->rank && area->size > 0)
            append(&areas, (struct region){area->start, area->start + area->size});
    }
    return areas;
}

static bool cuts_an_area(struct region region, const struct regions *areas)
{
    for (size_t i = 0; i < areas->count; i++) {
        struct region area = areas->list[i];
        if (overlap(region, area) && (area.start < region.start || area.end > region.end))
            return true;
    }
    return false;
}

static void attach(struct execution *x, struct region region)
{
    MPI_Win_attach(x->window->win, x->memory + region.start, (MPI_Aint)(region.end - region.start));
    append(&x->regions, region);
}

static void detach(struct execution *x, size_t index)
{
    MPI_Win_detach(x->window->win, x->memory + x->regions.list[index].start);
    x->regions.list[index] = x->regions.list[--x->regions.count];
}

/* One region for a few areas, or two adjacent regions for one. */
static void cover_from(struct execution *x, const struct regions *areas, size_t first,
                       struct random *r)
{
    struct region region = areas->list[first];
    for (size_t i = first + 1; i < areas->count && chance(r, 60); i++) {
        if (!is_free(&x->regions, (struct region){region.start, areas->list[i].end}))
            break;
        region.end = areas->list[i].end;
    }
    if (region.end - region.start > 1 && chance(r, 10)) {
        size_t cut = region.start + 1 + below(r, region.end - region.start - 1);
        attach(x, (struct region){cut, region.end});
        region.end = cut;
    }
    attach(x, region);
}

void regions_cover(struct execution *x)
{
    struct random r = {mix(x->round->seed, (uint64_t)x->window->rank)};
    struct regions areas = own_areas(x);
    unsigned churn = chance(&r, 50) ? 20 : 90;
    for (size_t i = x->regions.count; i-- > 0;)
        if (chance(&r, churn) || cuts_an_area(x->regions.list[i], &areas))
            detach(x, i);
    if (x->regions.count == 0 && areas.count > 0 && chance(&r, 30))
        attach(x, (struct region){0, x->program->sizes[x->window->rank]});
    for (size_t i = 0; i < areas.count; i++)
        if (is_free(&x->regions, areas.list[i]))
            cover_from(x, &areas, i, &r);
    free(areas.list);
}

/* Half the programs leave their regions for MPI_Win_free to release. */
void regions_clear(struct execution *x)
{
    while (x->regions.count > 0 && x->program->seed % 2)
        detach(x, 0);
    free(x->regions.list);
}
