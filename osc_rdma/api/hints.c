#include "api/hints.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "api/settings.h"
#include "host/host.h"

typedef enum {
    NO_LOCKS,
    ORDERING,
    OPS,
    SAME_SIZE,
    SAME_DISP_UNIT,
    NONCONTIGUOUS,
    SINGLE_INTRINSIC,
    ALIGNMENT,
    GRANULARITY,
    COMPONENT,
    ROUTES,
    BTL,
    REGISTERED,
    ATOMICITY,
    CARRIER,
    DEVICE_MEMORY,
    KEY_COUNT
} key;

enum {
    FIRST_FIXED = SINGLE_INTRINSIC,
    FIRST_REPORTED = COMPONENT,
    VALUE_BYTES = 48
};

struct rx_hints {
    char values[KEY_COUNT][VALUE_BYTES];
};

/* Each gives the value as we show it, or NULL to ignore it. */
typedef const char *parser(const char *text);

static const char *parse_truth(const char *text)
{
    if (!strcasecmp(text, "true") || !strcasecmp(text, "yes") || !strcmp(text, "1"))
        return "true";
    if (!strcasecmp(text, "false") || !strcasecmp(text, "no") || !strcmp(text, "0"))
        return "false";
    return NULL;
}

static const char *parse_ordering(const char *text)
{
    if (!strcmp(text, "none"))
        return text;
    for (const char *word = text;; word += 4) {
        bool known =
            word[0] && strchr("rw", word[0]) && word[1] == 'a' && word[2] && strchr("rw", word[2]);
        if (!known || word[3] != ',')
            return known && !word[3] ? text : NULL;
    }
}

static const char *parse_ops(const char *text)
{
    return !strcmp(text, "same_op") || !strcmp(text, "same_op_no_op") ? text : NULL;
}

static const char *parse_number(const char *text)
{
    char *end;
    errno = 0;
    (void)strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !errno && !*end ? text : NULL;
}

static const struct {
    const char *name;
    parser *parse;
} keys[KEY_COUNT] = {
    [NO_LOCKS] = {"no_locks", parse_truth},
    [ORDERING] = {"accumulate_ordering", parse_ordering},
    [OPS] = {"accumulate_ops", parse_ops},
    [SAME_SIZE] = {"same_size", parse_truth},
    [SAME_DISP_UNIT] = {"same_disp_unit", parse_truth},
    [NONCONTIGUOUS] = {"alloc_shared_noncontig", parse_truth},
    [SINGLE_INTRINSIC] = {"acc_single_intrinsic", parse_truth},
    [ALIGNMENT] = {"mpi_minimum_memory_alignment", parse_number},
    [GRANULARITY] = {"mpi_accumulate_granularity", parse_number},
    [COMPONENT] = {"osc_component", NULL},
    [ROUTES] = {"rdmax_routes", NULL},
    [BTL] = {"rdmax_btl", NULL},
    [REGISTERED] = {"rdmax_registered", NULL},
    [ATOMICITY] = {"rdmax_atomicity", NULL},
    [DEVICE_MEMORY] = {"rdmax_device_memory", NULL},
    [CARRIER] = {"rdmax_carrier", NULL},
};

static void set(rx_window *win, key which, const char *value)
{
    char *place = win->hints->values[which];
    size_t length = value ? strlen(value) : VALUE_BYTES;
    if (length < VALUE_BYTES)
        memmove(place, value, length + 1);
}

static void set_truth(rx_window *win, key which, bool value)
{
    set(win, which, value ? "true" : "false");
}

static bool is_true(const rx_window *win, key which)
{
    return !strcmp(win->hints->values[which], "true");
}

rx_status rx_hints_read(rx_window *win, opal_info_t *info, rx_wishes *wishes)
{
    win->hints = calloc(1, sizeof *win->hints);
    if (!win->hints)
        return RX_ERR_MEMORY;
    set_truth(win, NO_LOCKS, rx_settings.no_locks);
    set(win, ORDERING, "rar,raw,war,waw");
    set(win, OPS, "same_op_no_op");
    set_truth(win, SAME_SIZE, false);
    set_truth(win, SAME_DISP_UNIT, false);
    set_truth(win, NONCONTIGUOUS, false);
    set_truth(win, SINGLE_INTRINSIC, rx_settings.acc_single_intrinsic);
    set(win, GRANULARITY, "0");
    for (int which = 0; which < FIRST_REPORTED; which++) {
        char text[2 * VALUE_BYTES];
        if (rx_info_get(info, keys[which].name, text, sizeof text))
            set(win, (key)which, keys[which].parse(text));
    }

    uint64_t asked = strtoull(win->hints->values[ALIGNMENT], NULL, 10);
    uint64_t least = rx_settings.minimum_memory_alignment;
    wishes->alignment = asked & (asked - 1) ? asked : rx_max(asked, least);
    (void)snprintf(win->hints->values[ALIGNMENT], VALUE_BYTES, "%llu",
                   (unsigned long long)wishes->alignment);
    wishes->noncontiguous = is_true(win, NONCONTIGUOUS);
    /* A grain of one element is what the network's atomics give. */
    uint64_t grain = strtoull(win->hints->values[GRANULARITY], NULL, 10);
    wishes->single_intrinsic =
        is_true(win, SINGLE_INTRINSIC) || (grain && grain <= sizeof(uint64_t));
    return RX_OK;
}

static const char *filter(ompi_win_t *host, const char *name, const char *value)
{
    rx_window *win = rx_window_of(host);
    int which = 0;
    while (which < KEY_COUNT && strcmp(keys[which].name, name) != 0)
        which++;
    if (which == KEY_COUNT)
        return NULL;
    if (which < FIRST_FIXED && value)
        set(win, (key)which, keys[which].parse(value));
    if (which == NO_LOCKS && is_true(win, NO_LOCKS))
        host->w_flags |= OMPI_WIN_NO_LOCKS;
    else if (which == NO_LOCKS)
        host->w_flags &= (uint16_t)~OMPI_WIN_NO_LOCKS;
    return win->hints->values[which];
}

static void list_routes(rx_window *win)
{
    unsigned used = 0;
    for (int rank = 0; rank < win->size; rank++)
        used |= 1U << rx_window_route(win, rank);
    char *list = win->hints->values[ROUTES];
    for (int route = 0, length = 0; route < RX_ROUTE_COUNT; route++) {
        if (used & 1U << route)
            length += snprintf(list + length, (size_t)(VALUE_BYTES - length), "%s%s",
                               length ? "," : "", rx_route_names[route]);
    }
}

bool rx_hints_fact(const rx_window *win, int index, const char **name, const char **value)
{
    int which = ROUTES + index;
    if (which >= KEY_COUNT)
        return false;
    *name = strchr(keys[which].name, '_') + 1;
    *value = win->hints->values[which];
    return true;
}

void rx_hints_publish(rx_window *win)
{
    static const char *const domains[] = {"cpu", "network", "lock-free"};
    static const char *const carriers[] = {"none", "btl", "pml"};
    const rx_plan *plan = &win->plan;
    set(win, COMPONENT, "rdmax");
    list_routes(win);
    set(win, BTL, plan->rail ? rx_btl_name(plan->rail->btl) : "none");
    set_truth(win, REGISTERED, rx_rail_registers(plan->rail));
    set(win, ATOMICITY, domains[plan->domain]);
    if (plan->devices)
        set(win, DEVICE_MEMORY, plan->uses_rdma ? "direct" : "staged");
    else
        set(win, DEVICE_MEMORY, "none");
    set(win, CARRIER, carriers[plan->carrier]);
    for (int which = 0; which < KEY_COUNT; which++)
        rx_info_publish(win->host, keys[which].name, win->hints->values[which], filter,
                        which < FIRST_FIXED);
}
