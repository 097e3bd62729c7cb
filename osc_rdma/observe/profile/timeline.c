#include "observe/profile/timeline.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "host/job.h"

enum {
    MOST_SLICES = 1 << 18
};

typedef struct {
    rx_slice slice;
    int thread;
} entry;

static struct {
    entry *entries;
    uint64_t count;
    char **titles; /* by window number, or NULL */
    unsigned title_count;
} self;

void rx_timeline_add(const rx_slice *slice)
{
    if (!self.count)
        self.entries = malloc(MOST_SLICES * sizeof *self.entries);
    if (self.entries && self.count < MOST_SLICES)
        self.entries[self.count] =
            (entry){*slice, rx_threaded && gettid() != getpid() ? gettid() : 0};
    self.count++;
}

void rx_timeline_name_window(const rx_window *win)
{
    if (win->number >= self.title_count) {
        size_t count = 2 * (size_t)win->number + 1;
        char **titles = realloc((void *)self.titles, count * sizeof *titles);
        if (!titles)
            return;
        for (self.titles = titles; self.title_count < count; self.title_count++)
            titles[self.title_count] = NULL;
    }
    char title[RX_TITLE_BYTES];
    free(self.titles[win->number]);
    self.titles[win->number] = strdup(rx_window_title(win, title));
}

/* The length of the UTF-8 character that starts a text, or 0 if none does. */
static int character_length(const unsigned char *text)
{
    int length = *text < 0x80 ? 1 : __builtin_clz(~((unsigned)*text << 24));
    if (*text >= 0x80 && (*text < 0xc2 || *text > 0xf4))
        return 0;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    }
    unsigned start = (unsigned)text[0] << 8 | text[1];
    bool is_none = (start >= 0xe000 && start < 0xe0a0) || (start >= 0xeda0 && start < 0xee00) ||
                   (start >= 0xf000 && start < 0xf090) || start >= 0xf490;
    return is_none ? 0 : length;
}

/* Escapes a name for JSON, whatever bytes a user has put in it. */
static void write_text(FILE *file, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = character_length(at);
        if (!length || *at < ' ' || *at == '"' || *at == '\\')
            (void)fprintf(file, "\\u%04x", *at++);
        else
            at += fprintf(file, "%.*s", length, at) < 0 ? 1 : length;
    }
}

/* In microseconds of the wall clock, so that the hosts line up as well as their clocks do. */
static void write_time(FILE *file, const char *key, uint64_t nanoseconds)
{
    (void)fprintf(file, ",\"%s\":%" PRIu64 ".%03u", key, nanoseconds / 1000,
                  (unsigned)(nanoseconds % 1000));
}

static int track_of(const entry *each)
{
    return each->thread ? each->thread : (int)rx_ompi_process() + 1;
}

static void write_head(FILE *file, const entry *each, const char *phase, uint64_t time)
{
    static const char *const kinds[] = {"call", "wait", "epoch"};
    const rx_slice *slice = &each->slice;
    const char *title = slice->window < self.title_count ? self.titles[slice->window] : NULL;
    rx_waiter waiter = rx_waiter_for(NULL, slice->rank, slice->awaited);
    (void)fprintf(file, "{\"ph\":\"%s\",\"cat\":\"%s\",\"pid\":%u,\"tid\":%d,\"name\":\"%s%s\"",
                  phase, kinds[slice->kind], rx_ompi_process() + 1, track_of(each), slice->name,
                  slice->kind == RX_SLICE_WAIT ? rx_waiter_describe(&waiter).text : "");
    write_time(file, "ts", time);
    (void)fputs(",\"args\":{\"window\":\"", file);
    write_text(file, title ? title : "");
    (void)fprintf(file, slice->rank == RX_ANY_RANK ? "\"}" : "\",\"rank\":%d}", slice->rank);
}

/* Epochs overlap without nesting, so they are asynchronous events. */
static void write_entry(FILE *file, const entry *each, uint64_t offset)
{
    const rx_slice *slice = &each->slice;
    if (slice->kind != RX_SLICE_EPOCH) {
        write_head(file, each, "X", slice->begin + offset);
        write_time(file, "dur", slice->end - slice->begin);
        (void)fputs("},\n", file);
        return;
    }
    for (int ends = 0; ends < 2; ends++) {
        write_head(file, each, ends ? "e" : "b", (ends ? slice->end : slice->begin) + offset);
        (void)fprintf(file, ",\"id2\":{\"local\":\"%#zx\"}},\n", (size_t)(each - self.entries) + 1);
    }
}

/* The high bits of the time are left out, since viewers read it as a double. */
static uint64_t offset_to_wall_clock(void)
{
    const uint64_t period = UINT64_C(1) << 22; /* seconds */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return ((uint64_t)now.tv_sec % period + period) * 1000000000U + (uint64_t)now.tv_nsec -
           rx_nanoseconds();
}

/* Viewers would otherwise show a thread's number alone. */
static void name_threads(FILE *file, uint64_t kept)
{
    for (uint64_t i = 0; i < kept; i++) {
        const entry *each = &self.entries[i];
        if (!i || each->thread != each[-1].thread)
            (void)fprintf(file,
                          "{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%u,\"tid\":%d,"
                          "\"args\":{\"name\":\"%s\"}},\n",
                          rx_ompi_process() + 1, track_of(each),
                          each->thread ? "calls of thread" : "calls");
    }
}

uint64_t rx_timeline_write(FILE *file)
{
    uint64_t offset = offset_to_wall_clock();
    uint64_t kept = self.entries ? rx_min(self.count, MOST_SLICES) : 0, lost = self.count - kept;
    (void)fprintf(file, "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%u,\"args\":{\"name\":\"",
                  rx_ompi_process() + 1);
    write_text(file, rx_describe_self().text);
    /* Perfetto appends the pid, which cannot be 0. */
    (void)fprintf(file,
                  ", track\"}},\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":%u,"
                  "\"args\":{\"sort_index\":%u}},\n",
                  rx_ompi_process() + 1, rx_ompi_process());
    name_threads(file, kept);
    for (uint64_t i = 0; i < kept; i++)
        write_entry(file, &self.entries[i], offset);
    for (unsigned i = 0; i < self.title_count; i++)
        free(self.titles[i]);
    free((void *)self.titles);
    free(self.entries);
    memset(&self, 0, sizeof self);
    return lost;
}
