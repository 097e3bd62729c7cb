#include "observe/report.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "host/job.h"
#include "observe/output.h"
#include "observe/usage.h"
#include "setup/facts.h"
#include "setup/module.h"
#include "setup/routes.h"
#include "setup/settings.h"

static const char *const obstacle_texts[RX_OBSTACLE_COUNT] = {
    [RX_UNSHARED] = "not mapped or single-copy: the ranks of a node could share no memory",
    [RX_USERS_MEMORY] =
        "not mapped: the program supplied memory that is not shareable, or attached it",
    [RX_NO_ROOM] = "not mapped: the node's shared memory had no room for the data",
    [RX_MAPPED_IS_OFF] = "not mapped: osc_rdmax_routes leaves it out",
    [RX_ALIGNED_PUTS] = "not mapped or single-copy: the BTL's puts need alignment",
    [RX_SINGLE_COPY_IS_OFF] = "not single-copy: osc_rdmax_routes leaves it out",
    [RX_COPY_FORBIDDEN] = "not single-copy: the system forbids process_vm_readv between the ranks",
    [RX_BTL_IS_NAMED] = "not single-copy: osc_rdmax_btls names a BTL",
    [RX_RDMA_IS_OFF] = "not rdma: osc_rdmax_routes leaves it out",
    [RX_REGISTRATION_FAILED] = "not rdma: a rank could not register its memory",
    [RX_DEVICE_UNREACHED] = "not rdma: no BTL may reach the device memory",
    [RX_NO_RDMA_BTL] = "not rdma: no BTL or UCX card with remote memory access reaches every rank",
};

static struct {
    rx_word windows, waited;
    rx_word routes[RX_ROUTE_COUNT][RX_MEASURE_COUNT];
} totals;

typedef struct {
    char text[1000];
    size_t length;
} line;

RX_PRINTF(2, 3) static void append(line *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int added =
        vsnprintf(self->text + self->length, sizeof self->text - self->length, format, arguments);
    va_end(arguments);
    self->length = rx_min(self->length + (size_t)added, sizeof self->text - 1);
}

/* A kind of window that has had its line. */
typedef struct kind {
    struct kind *next;
    int flavor;
    unsigned first;
    uint64_t others;
    char text[];
} kind;

static struct {
    pthread_mutex_t mutex;
    kind *kinds;
    FILE *file;
    bool begun;
} output = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* Under the mutex, as is the next. */
static void write_line(const char *text)
{
    if (!output.file) {
        rx_print("%s", text);
        return;
    }
    (void)fprintf(output.file, "rdmax: %s\n", text);
    (void)fflush(output.file);
}

static void print(const line *out)
{
    const char *path = rx_setting_text(rx_settings.report_file);
    if (!output.begun && *path)
        output.file = rx_output_open(path, "ae");
    if (!output.begun && rx_ompi_process() == 0) {
        line heading = {.length = 0};
        append(&heading, "report of rdmax %s, built for Open MPI %d.%d.%d", RDMAX_VERSION,
               OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION);
        write_line(heading.text);
    }
    output.begun = true;
    write_line(out->text);
}

/* Under the mutex. If there is no memory to note a kind, its next window counts as new again. */
static bool is_new_kind(const rx_window *win, const line *facts)
{
    kind **link = &output.kinds;
    while (*link && ((*link)->flavor != win->flavor || strcmp((*link)->text, facts->text) != 0))
        link = &(*link)->next;
    if (*link) {
        (*link)->others++;
        return false;
    }
    *link = malloc(sizeof **link + facts->length + 1);
    if (*link) {
        **link = (kind){.flavor = win->flavor, .first = win->number};
        memcpy((*link)->text, facts->text, facts->length + 1);
    }
    return true;
}

static void print_folded(void)
{
    for (kind *each = output.kinds, *next; each; each = next) {
        line out = {.length = 0};
        append(&out, "window %u of process %u: %" PRIu64 " more were served alike", each->first,
               rx_ompi_process(), each->others);
        if (each->others)
            print(&out);
        next = each->next;
        free(each);
    }
    output.kinds = NULL;
}

/* Rank 0 speaks for the window, and the leader of another node only of a trouble of its own. */
static bool is_speaker(const rx_window *win)
{
    const unsigned local = 1U << RX_NO_ROOM | 1U << RX_COPY_FORBIDDEN;
    return win->rank == 0 || (win->local_rank == 0 && rx_plan_of(win)->obstacles & local);
}

void rx_report_window(const rx_window *win)
{
    if (!rx_settings.report || !is_speaker(win))
        return;
    line out = {.length = 0}, whole = {.length = 0};
    append(&out, "ranks %d, nodes %d", win->size, rx_directory_count_nodes(&win->directory));
    for (int fact = 0; fact < RX_FACT_COUNT; fact++) {
        char room[RX_FACT_BYTES];
        append(&out, ", %s %s", strchr(rx_fact_keys[fact], '_') + 1,
               rx_fact_value(win, (rx_fact)fact, room));
    }
    for (int obstacle = 0; obstacle < RX_OBSTACLE_COUNT; obstacle++) {
        if (rx_plan_of(win)->obstacles & 1U << obstacle)
            append(&out, "; %s", obstacle_texts[obstacle]);
    }
    char title[RX_TITLE_BYTES];
    append(&whole, "%s of process %u: %s", rx_window_title(win, title), rx_ompi_process(),
           out.text);
    pthread_mutex_lock(&output.mutex);
    if (is_new_kind(win, &out))
        print(&whole);
    pthread_mutex_unlock(&output.mutex);
}

void rx_report_count(const rx_window *win)
{
    if (!rx_settings.report)
        return;
    totals.windows++;
    totals.waited += win->waited;
    for (int route = 0; route < RX_ROUTE_COUNT; route++) {
        for (int measure = 0; measure < RX_MEASURE_COUNT; measure++)
            totals.routes[route][measure] +=
                rx_usage(win, (rx_route_kind)route, (rx_measure)measure);
    }
}

void rx_report_summary(void)
{
    if (!rx_settings.report)
        return;
    line out = {.length = 0};
    append(&out, "summary of process %u: windows %" PRIu64 ", waiting %.6f s", rx_ompi_process(),
           (uint64_t)totals.windows, (double)totals.waited / 1e9);
    for (int route = 0; route < RX_ROUTE_COUNT; route++) {
        const rx_word *counts = totals.routes[route];
        if (counts[RX_OPERATIONS] || counts[RX_ROUND_TRIPS])
            append(&out, "; %s: operations %" PRIu64 ", bytes %" PRIu64 ", round trips %" PRIu64,
                   rx_routes[route]->name, (uint64_t)counts[RX_OPERATIONS],
                   (uint64_t)counts[RX_BYTES], (uint64_t)counts[RX_ROUND_TRIPS]);
    }
    print_folded();
    print(&out);
    if (output.file)
        (void)fclose(output.file);
    output.file = NULL;
    output.begun = false;
}
