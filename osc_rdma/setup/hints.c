#include "setup/hints.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "host/device.h"
#include "host/info.h"
#include "setup/facts.h"
#include "setup/module.h"
#include "setup/settings.h"

typedef enum {
    NO_LOCKS,
    LAZY_LOCKS,
    ORDERING,
    OPS,
    SAME_SIZE,
    SAME_DISP_UNIT,
    NONCONTIGUOUS,
    SINGLE_INTRINSIC,
    ALIGNMENT,
    GRANULARITY,
    RESERVE_MEMORY,
    COUNTERS,
    MEMORY_KINDS,
    COMPONENT,
    FIRST_FACT,
    KEY_COUNT = FIRST_FACT + RX_FACT_COUNT
} key;

enum {
    FIRST_FIXED = SINGLE_INTRINSIC,
    FIRST_REPORTED = COMPONENT,
    VALUE_BYTES = RX_FACT_BYTES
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

/* Only a promise of host memory is of use. A kind may have restrictors, after colons. */
static const char *parse_host_kinds(const char *text)
{
    for (const char *kind = text;; kind++) {
        size_t length = strcspn(kind, ":,");
        if (!(length == 3 && !strncmp(kind, "mpi", 3)) &&
            !(length == 6 && !strncmp(kind, "system", 6)))
            return NULL;
        if (!(kind = strchr(kind, ',')))
            return text;
    }
}

static const struct {
    const char *name;
    parser *parse;
} keys[FIRST_FACT] = {
    [NO_LOCKS] = {"no_locks", parse_truth},
    [LAZY_LOCKS] = {"rdmax_lazy_locks", parse_truth},
    [ORDERING] = {"accumulate_ordering", parse_ordering},
    [OPS] = {"accumulate_ops", parse_ops},
    [SAME_SIZE] = {"same_size", parse_truth},
    [SAME_DISP_UNIT] = {"same_disp_unit", parse_truth},
    [NONCONTIGUOUS] = {"alloc_shared_noncontig", parse_truth},
    [SINGLE_INTRINSIC] = {"acc_single_intrinsic", parse_truth},
    [ALIGNMENT] = {"mpi_minimum_memory_alignment", parse_number},
    [GRANULARITY] = {"mpi_accumulate_granularity", parse_number},
    [RESERVE_MEMORY] = {"rdmax_reserve_memory", parse_truth},
    [COUNTERS] = {"rdmax_max_num_notify", parse_number},
    [MEMORY_KINDS] = {"mpi_assert_memory_alloc_kinds", parse_host_kinds},
    [COMPONENT] = {"osc_component", NULL},
};

static const char *name_of(int which)
{
    return which < FIRST_FACT ? keys[which].name : rx_fact_keys[which - FIRST_FACT];
}

static char *value_of(const rx_window *win, int which)
{
    return rx_module_of(win)->hints->values[which];
}

static void set(rx_window *win, key which, const char *value)
{
    char *place = value_of(win, which);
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
    return !strcmp(value_of(win, which), "true");
}

static bool allocates(const rx_window *win)
{
    return win->flavor == MPI_WIN_FLAVOR_ALLOCATE || win->flavor == MPI_WIN_FLAVOR_SHARED;
}

/* A grain of one element is what the network's atomics give. */
static bool has_fine_grain(const rx_window *win)
{
    uint64_t grain = strtoull(value_of(win, GRANULARITY), NULL, 10);
    return grain && grain <= sizeof(uint64_t);
}

rx_status rx_hints_read(rx_window *win, rx_params *params)
{
    rx_module_of(win)->hints = calloc(1, sizeof *rx_module_of(win)->hints);
    if (!rx_module_of(win)->hints)
        return RX_ERR_MEMORY;
    set_truth(win, LAZY_LOCKS, rx_settings.lazy_locks);
    if (rx_settings.reserve_memory_is_set)
        set_truth(win, RESERVE_MEMORY, rx_settings.reserve_memory);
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
        if (rx_info_get(params->info, keys[which].name, text, sizeof text))
            set(win, (key)which, keys[which].parse(text));
    }

    uint64_t asked = strtoull(value_of(win, ALIGNMENT), NULL, 10);
    uint64_t least = rx_settings.minimum_memory_alignment;
    if (allocates(win))
        params->alignment = asked & (asked - 1) ? asked : rx_max(asked, least);
    uint64_t counters = rx_min(strtoull(value_of(win, COUNTERS), NULL, 10), RX_MOST_COUNTERS);
    params->counters = counters > 1 ? UINT32_C(2) << (63 - __builtin_clzl(counters - 1)) : 0;
    win->may_see_devices = rx_devices && !*value_of(win, MEMORY_KINDS);
    params->noncontiguous = is_true(win, NONCONTIGUOUS);
    if (allocates(win) && *value_of(win, RESERVE_MEMORY))
        params->reserving = is_true(win, RESERVE_MEMORY) ? RX_RESERVE_ALWAYS : RX_RESERVE_NEVER;
    params->single_intrinsic = is_true(win, SINGLE_INTRINSIC) || has_fine_grain(win);
    return RX_OK;
}

rx_promises rx_hints_promises(const rx_window *win)
{
    return (rx_promises){is_true(win, SAME_SIZE), is_true(win, SAME_DISP_UNIT),
                         !strcmp(value_of(win, OPS), "same_op"), is_true(win, SINGLE_INTRINSIC)};
}

/* Some hints count only if all ranks give them, or only for allocated memory. */
static void keep_what_holds(rx_window *win)
{
    const rx_plan *plan = rx_plan_of(win);
    set_truth(win, NONCONTIGUOUS, win->flavor == MPI_WIN_FLAVOR_SHARED && !win->memory.contiguous);
    set_truth(win, RESERVE_MEMORY, plan->reserved);
    if (allocates(win)) {
        (void)snprintf(value_of(win, ALIGNMENT), VALUE_BYTES, "%llu",
                       (unsigned long long)plan->alignment);
    } else {
        set(win, ALIGNMENT, "");
        set(win, RESERVE_MEMORY, "");
    }
    /* Each key that is shown adds to the time of a creation. */
    if (*value_of(win, COUNTERS) || win->counter_room != RX_USUAL_COUNTERS)
        (void)snprintf(value_of(win, COUNTERS), VALUE_BYTES, "%u", win->counter_room);
    if (!plan->single_intrinsic)
        set_truth(win, SINGLE_INTRINSIC, false);
    if (!plan->single_intrinsic && has_fine_grain(win))
        set(win, GRANULARITY, "0");
}

/* Open MPI mostly hands our own pointer to a key's name back, so pointers are compared first. */
static int key_named(const char *name)
{
    int which = 0;
    while (which < KEY_COUNT && name_of(which) != name)
        which++;
    for (int other = 0; which == KEY_COUNT && other < KEY_COUNT; other++)
        which = strcmp(name_of(other), name) ? which : other;
    return which;
}

static const char *filter(ompi_win_t *ompi_win, const char *name, const char *value)
{
    rx_window *win = rx_window_of(ompi_win);
    int which = key_named(name);
    if (which == KEY_COUNT)
        return NULL;
    /* The memory is laid out already, so alloc_shared_noncontig can only be withdrawn. */
    if (which < FIRST_FIXED && value && (which != NONCONTIGUOUS || is_true(win, NONCONTIGUOUS)))
        set(win, (key)which, keys[which].parse(value));
    rx_epochs_of(win)->no_locks = is_true(win, NO_LOCKS);
    rx_epochs_of(win)->lazy_locks = is_true(win, LAZY_LOCKS);
    return *value_of(win, which) ? value_of(win, which) : NULL;
}

/* Each key takes time and memory. One with no value matters only if it may get one, or if the
 * program has given one that must be hidden. Open MPI itself shows the memory kinds that we have no
 * use for. */
static bool needs_publishing(const rx_window *win, int which)
{
    char given[2];
    return *value_of(win, which) || which < FIRST_FIXED ||
           (which != MEMORY_KINDS &&
            rx_info_get(win->ompi_win->super.s_info, name_of(which), given, sizeof given));
}

void rx_hints_publish(rx_window *win)
{
    keep_what_holds(win);
    set(win, COMPONENT, "rdmax");
    for (int fact = 0; fact < RX_FACT_COUNT; fact++)
        set(win, (key)(FIRST_FACT + fact),
            rx_fact_value(win, (rx_fact)fact, value_of(win, FIRST_FACT + fact)));
    rx_info_reset(win->ompi_win);
    for (int which = 0; which < KEY_COUNT; which++) {
        if (needs_publishing(win, which))
            rx_info_publish(win->ompi_win, name_of(which), value_of(win, which), filter,
                            which < FIRST_FIXED);
    }
}
