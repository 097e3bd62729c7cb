#include "reports.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_REPORTS = 64
};

const int one = 1;
bool has_forgotten;

static char *reports[MOST_REPORTS];
static int report_count;

/* The stream has no buffer, so each of rdmax's lines comes by itself. */
static ssize_t overhear(void *cookie, const char *text, size_t length)
{
    (void)cookie;
    char *line = strndup(text, length);
    has_forgotten |= strstr(line, "rdmax: the checking mode has had to forget") == line;
    if (strstr(line, "rdmax: check: ") == line && report_count < MOST_REPORTS)
        reports[report_count++] = line;
    else
        free(line);
    return write(STDERR_FILENO, text, length);
}

void reports_start(void)
{
    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = overhear});
    (void)setvbuf(stderr, NULL, _IONBF, 0);
}

/* A window's end brings the accesses to their targets, and the next one's brings the findings. */
void reports_after(struct window *w)
{
    window_free(w);
    window_free(window_make(FLAVOUR_CREATE, 0));
}

static bool names(const char *report, call made)
{
    char text[128];
    (void)snprintf(text, sizeof text, "%s by rank %d at %s:%d (", made.name, made.rank,
                   basename(made.file), made.line);
    return strstr(report, text);
}

void expect_report(const char *words, const char *more_words, call first, call second)
{
    for (int i = 0; i < report_count; i++) {
        if (strstr(reports[i], words) && strstr(reports[i], more_words) &&
            names(reports[i], first) && names(reports[i], second)) {
            free(reports[i]);
            reports[i] = reports[--report_count];
            return;
        }
    }
    check(world_rank != 0, "no report has \"%s\" and \"%s\" for the calls in lines %d and %d",
          words, more_words, first.line, second.line);
}

void expect_no_more(void)
{
    for (; report_count; free(reports[--report_count]))
        test_fail(__FILE__, __LINE__, "a report too many: %s", reports[report_count - 1]);
}
