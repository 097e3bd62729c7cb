#include "placement.h"

#include <stdlib.h>
#include <string.h>

static const char *const placement_names[PLACEMENT_COUNT] = {"no rank", "one rank", "every rank"};

static enum placement current;

static const struct {
    const char *variable, *staged;
} fallbacks[] = {{"RDMAX_EXPECT_NEAR_CREATED", "single-copy"},
                 {"RDMAX_EXPECT_FAR", "message"},
                 {"RDMAX_EXPECT_SELF", "mapped"}};

static struct window *make_staged(struct window_spec spec)
{
    bool replaced[LENGTH(fallbacks)];
    for (int i = 0; i < LENGTH(fallbacks); i++) {
        const char *route = getenv(fallbacks[i].variable);
        replaced[i] = route && strcmp(route, "rdma") == 0;
        if (replaced[i])
            setenv(fallbacks[i].variable, fallbacks[i].staged, 1);
    }
    struct window *w = window_make_with(spec);
    for (int i = 0; i < LENGTH(fallbacks); i++)
        if (replaced[i])
            setenv(fallbacks[i].variable, "rdma", 1);
    return w;
}

static bool takes_memory(enum flavour flavour)
{
    return flavour == FLAVOUR_CREATE || flavour == FLAVOUR_DYNAMIC;
}

struct window *placed_window_as(struct window_spec spec, enum placement placement, const char *how)
{
    bool on_device =
        placement == EVERY_RANK || (placement == ONE_RANK && world_rank == THE_ONE_RANK);
    require(world_ranks > THE_ONE_RANK, "there are too few ranks");
    current = placement;
    if (takes_memory(spec.flavour))
        spec.memory = memory_make(on_device, NULL, spec.size);
    struct window *w = strcmp(how, "staged") == 0 ? make_staged(spec) : window_make_with(spec);
    check_info(w->win, "rdmax_device_memory", how);
    return w;
}

const char *expected_way(void)
{
    const char *how = getenv("RDMAX_EXPECT_DEVICE");
    require(how, "RDMAX_EXPECT_DEVICE is not set: use a configuration from tests/device/configs");
    return how;
}

struct window *placed_window(struct window_spec spec, enum placement placement)
{
    /* Once the device is in use, a dynamic window must be ready for it. */
    memory_free(memory_make(true, NULL, 1));
    bool host_only = placement == NO_RANK && spec.flavour != FLAVOUR_DYNAMIC;
    return placed_window_as(spec, placement, host_only ? "none" : expected_way());
}

void placed_window_free(struct window *w)
{
    void *memory = w->spec.memory;
    window_free(w);
    if (memory)
        memory_free(memory);
}

void on_each_placement(struct window_spec spec, void (*scenario)(struct window *w))
{
    enum placement last = takes_memory(spec.flavour) ? EVERY_RANK : NO_RANK;
    for (enum placement placement = NO_RANK; placement <= last; placement++) {
        struct window *w = placed_window(spec, placement);
        scenario(w);
        placed_window_free(w);
    }
}

const char *placement_name(void)
{
    return placement_names[current];
}
