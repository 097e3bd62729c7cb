#include "observe/check/finding.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "host/objects.h"
#include "setup/settings.h"

enum {
    TEXT_BYTES = 2900
};

static const char *const headings[RX_FINDING_KINDS] = {
    [RX_FOUND_CONFLICT] = "conflicting accesses",
    [RX_FOUND_MIXED_OPERATIONS] = "accumulates with different operations",
    [RX_FOUND_MIXED_TYPES] = "accumulates with different elements",
    [RX_FOUND_CHANGED_BUFFER] = "a buffer changed in flight",
    [RX_FOUND_TOUCHED_BUFFER] = "a buffer used in flight",
    [RX_FOUND_SHARED_BUFFER] = "buffers overlap in flight",
    [RX_FOUND_ASSERTION] = "a false assertion",
    [RX_FOUND_PROMISE] = "a broken promise",
    [RX_FOUND_UNMAPPED] = "unmapped window memory",
    [RX_FOUND_OPEN_EPOCH] = "an epoch left open",
};

static rx_map *reported, *printed;
static struct rx_checked_counts totals;
struct rx_checked_counts rx_checked_counts;

static bool is_new(rx_map **keys, uint64_t key)
{
    if (rx_map_get(*keys, key))
        return false;
    rx_map_set(keys, key, (void *)keys);
    return true;
}

uint64_t rx_finding_key(rx_finding kind, unsigned detail, const rx_window *win, rx_site first,
                        rx_site second)
{
    uint64_t parts[] = {kind, detail, rx_min(first, second), rx_max(first, second)};
    const char *name = rx_ompi_window_name(win->ompi_win);
    uint64_t key = rx_hash(rx_hash(0, name, strlen(name)), parts, sizeof parts) | 1;
    return is_new(&reported, key) ? key : 0;
}

void rx_finding_report(uint64_t key, rx_finding kind, const rx_window *win, const char *format, ...)
{
    char title[RX_TITLE_BYTES], text[TEXT_BYTES];
    int length = snprintf(text, sizeof text, "check: %s on %s: ", headings[kind],
                          rx_window_title(win, title));
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text + length, sizeof text - (size_t)length - sizeof(rx_process_text) - 4,
                    format, arguments);
    va_end(arguments);
    if (rx_settings.check_aborts) {
        rx_say("%s", text);
        rx_abort_job();
    }
    length = (int)strlen(text);
    length +=
        snprintf(text + length, sizeof text - (size_t)length, " [%s]", rx_describe_self().text);
    rx_check_message_write(0, RX_CHECK_MESSAGE_FINDING, &key, sizeof key, text, (size_t)length + 1);
    rx_check_message_hurry(0);
}

void rx_finding_of_call(rx_finding kind, unsigned detail, const rx_window *win, rx_site site,
                        const char *format, ...)
{
    uint64_t key = rx_finding_key(kind, detail, win, site, site);
    if (!key)
        return;
    char text[TEXT_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    rx_finding_report(key, kind, win, "%s %s", rx_site_describe(site, win->rank).text, text);
}

void rx_finding_read(int source, const void *payload, size_t length)
{
    (void)source;
    (void)length;
    const uint64_t *key = payload;
    if (is_new(&printed, *key))
        rx_print("%s", (const char *)(key + 1));
}

void rx_findings_send_counts(void)
{
    rx_check_message_write(0, RX_CHECK_MESSAGE_COUNTS, &rx_checked_counts, sizeof rx_checked_counts,
                           "", 0);
}

void rx_findings_read_counts(int source, const void *payload, size_t length)
{
    (void)source;
    (void)length;
    const struct rx_checked_counts *counts = payload;
    totals.windows += counts->windows;
    totals.operations += counts->operations;
    totals.loads += counts->loads;
}

void rx_findings_conclude(void)
{
    char loads[64] = "";
    if (rx_settings.check_loads)
        (void)snprintf(loads, sizeof loads, ", loads and stores %" PRIu64, totals.loads);
    if (rx_check.rank == 0)
        rx_print("checked ranks %d, windows %" PRIu64 ", operations %" PRIu64 "%s: faults %zu",
                 rx_check.ranks, totals.windows, totals.operations, loads, rx_map_size(printed));
    rx_map_clear(&reported, NULL);
    rx_map_clear(&printed, NULL);
}
