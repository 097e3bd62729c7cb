#include "observe/observers.h"

#include "core/part.h"
#include "host/startup.h"
#include "observe/check/check.h"
#include "observe/memcheck.h"
#include "observe/profile/profile.h"
#include "observe/report.h"
#include "observe/trace.h"
#include "setup/settings.h"

static const rx_window *own; /* the checker's */

static void in_finalize(void)
{
    rx_check_end();
    rx_profile_end(true);
}

static void start_part(void)
{
    rx_profile_begin();
    if (rx_settings.check)
        rx_startup_pml_collectives();
    if (rx_settings.check || rx_profile_is_on())
        rx_startup_join(rx_check_begin, in_finalize);
}

static void stop_part(void)
{
    rx_profile_end(false);
    rx_report_summary();
    rx_startup_forget();
}

void rx_observers_creating(const void *base, size_t size)
{
    rx_profile_note_time();
    if (base)
        rx_check_exposing(base, size);
}

uint64_t rx_observers_add(rx_window *win, const char *call)
{
    rx_memcheck_install(win);
    if (rx_check_owns_new_window()) {
        own = win;
        return win->memory.exposed.base;
    }
    rx_report_window(win);
    rx_trace_install(win);
    rx_profile_install(win, call);
    return rx_check_install(win, call);
}

void rx_observers_freeing(rx_window *win)
{
    rx_profile_note_time();
    rx_check_closing(win);
}

void rx_observers_remove(rx_window *win)
{
    if (win == own) {
        own = NULL;
        return;
    }
    rx_profile_close(win);
    rx_report_count(win);
}

RX_PART(RX_STAGE_OBSERVERS, start_part, stop_part);
