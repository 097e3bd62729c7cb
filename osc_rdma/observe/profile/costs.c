#include "observe/profile/costs.h"

#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "host/job.h"

enum {
    TEXT_BYTES = 512,
    MOST_SHOWN = 8 /* of each kind */
};

typedef struct cost {
    struct cost *next;
    rx_cost_kind kind;
    uint64_t nanoseconds, count;
    uint64_t most_nanoseconds; /* of one process, */
    unsigned most_process;     /* and which */
    char text[TEXT_BYTES];
} cost;

static cost *costs;
static void *by_text;

static int compare(const void *first, const void *second)
{
    const cost *one = first, *other = second;
    return one->kind != other->kind ? (int)one->kind - (int)other->kind
                                    : strcmp(one->text, other->text);
}

static void add(const cost *added, unsigned process)
{
    cost **found = tfind(added, &by_text, compare);
    cost *self = found ? *found : malloc(sizeof *self);
    if (!self)
        return;
    if (!found) {
        *self = (cost){costs, .kind = added->kind};
        memcpy(self->text, added->text, sizeof self->text);
        costs = self;
        (void)tsearch(self, &by_text, compare);
    }
    self->nanoseconds += added->nanoseconds;
    self->count += added->count;
    if (added->nanoseconds >= self->most_nanoseconds) {
        self->most_nanoseconds = added->nanoseconds;
        self->most_process = process;
    }
}

void rx_cost_add(rx_cost_kind kind, uint64_t nanoseconds, uint64_t count, const char *format, ...)
{
    cost added = {.kind = kind, .nanoseconds = nanoseconds, .count = count};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(added.text, sizeof added.text, format, arguments);
    va_end(arguments);
    add(&added, 0);
}

static void forget_costs(void)
{
    tdestroy(by_text, free);
    by_text = costs = NULL;
}

void rx_costs_export(FILE *file)
{
    for (const cost *each = costs; each; each = each->next)
        (void)fprintf(file, "%u %d %" PRIu64 " %" PRIu64 " %s\n", rx_ompi_process(), each->kind,
                      each->nanoseconds, each->count, each->text);
    forget_costs();
}

static void import(char *line)
{
    cost added = {0};
    unsigned process = (unsigned)strtoul(line, &line, 10);
    added.kind = (rx_cost_kind)strtoul(line, &line, 10);
    added.nanoseconds = strtoull(line, &line, 10);
    added.count = strtoull(line, &line, 10);
    (void)snprintf(added.text, sizeof added.text, "%s", line + (*line == ' '));
    add(&added, process);
}

static cost sum_of(rx_cost_kind kind)
{
    cost sum = {0};
    for (const cost *each = costs; each; each = each->next) {
        sum.nanoseconds += each->kind == kind ? each->nanoseconds : 0;
        sum.count += each->kind == kind ? each->count : 0;
    }
    return sum;
}

/* Writes the costliest findings of a kind, and takes them off the list. */
static void write_costliest(FILE *file, rx_cost_kind kind, const char *heading)
{
    for (int shown = 0; shown < MOST_SHOWN; shown++) {
        cost **most = NULL;
        for (cost **link = &costs; *link; link = &(*link)->next) {
            if ((*link)->kind == kind && (!most || (*link)->nanoseconds > (*most)->nanoseconds))
                most = link;
        }
        if (!most)
            return;
        const cost *self = *most;
        *most = self->next;
        (void)fprintf(file, "%s%10.6f s  %s", shown ? "" : heading, (double)self->nanoseconds / 1e9,
                      self->text);
        if (kind == RX_COST_OF_CALLS)
            (void)fprintf(file, ": calls %" PRIu64 ", most on process %u (%.6f s)", self->count,
                          self->most_process, (double)self->most_nanoseconds / 1e9);
        (void)fputc('\n', file);
    }
}

void rx_costs_summarise(FILE *file, char *lines)
{
    for (char *line; (line = strsep(&lines, "\n")) && *line;)
        import(line);
    cost run = sum_of(RX_TOTAL_RUN), calls = sum_of(RX_COST_OF_CALLS);
    (void)fprintf(
        file,
        "processes %" PRIu64 ", windows %" PRIu64 ", operations %" PRIu64 ", bytes %" PRIu64 "\n"
        "%.6f s of %.6f s (%.0f%%) went in one-sided calls, added up over the processes\n",
        run.count, sum_of(RX_TOTAL_WINDOWS).count, sum_of(RX_TOTAL_OPERATIONS).count,
        sum_of(RX_TOTAL_BYTES).count, (double)calls.nanoseconds / 1e9,
        (double)run.nanoseconds / 1e9,
        100.0 * (double)calls.nanoseconds / (double)rx_max(run.nanoseconds, 1));
    write_costliest(file, RX_COST_OF_CALLS, "\nWhat cost most:\n");
    write_costliest(file, RX_COST_OF_HABIT, "\nWhat to change:\n");
    (void)fputs("\nThe costliest windows of each process:\n", file);
    forget_costs();
}
