#include "observe/check/notes.h"

#include "window/wait.h"

#define WHOLE_JOB UINT64_MAX

typedef struct {
    uint64_t window; /* its reader's id for it */
    uint64_t kind;
    rx_note note;
} heading;

typedef struct arrived {
    struct arrived *next;
    int source;
    heading heading; /* a message is this and the clock */
    rx_time clock[];
} arrived;

static arrived *waiting;

static int process_of(const rx_checked *window, int rank)
{
    return window ? window->processes[rank] : rank;
}

void rx_note_send(const rx_checked *window, int rank, rx_note_kind kind, rx_note note)
{
    heading head = {window ? rx_directory_member(&window->win->directory, rank).id : WHOLE_JOB,
                    kind, note};
    void *clock = rx_check_allocate(rx_clock_bytes());
    rx_check_enter();
    rx_clock_write(clock);
    if (note.site)
        rx_site_send(note.site, process_of(window, rank));
    rx_check_message_write(process_of(window, rank), RX_CHECK_MESSAGE_NOTE, &head, sizeof head,
                           clock, rx_clock_bytes());
    rx_check_message_hurry(process_of(window, rank));
    rx_check_leave();
    free(clock);
    rx_check_message_ship();
}

void rx_note_read(int source, const void *payload, size_t length)
{
    arrived **end = &waiting;
    while (*end)
        end = &(*end)->next;
    *end = rx_check_allocate(sizeof **end + rx_clock_bytes());
    (*end)->source = source;
    memcpy((char *)*end + offsetof(arrived, heading), payload, length);
}

static bool take(int source, uint64_t window, rx_note_kind kind, rx_note *note, bool *was_known)
{
    rx_check_enter();
    arrived **link = &waiting;
    while (*link && ((*link)->source != source || (*link)->heading.window != window ||
                     (*link)->heading.kind != kind))
        link = &(*link)->next;
    arrived *found = *link;
    if (found) {
        *link = found->next;
        *note = found->heading.note;
        rx_clock_snapshot *before = rx_clock_now();
        *was_known = before->times[source] >= note->time;
        rx_clock_snapshot_release(before);
        rx_clock_merge(found->clock);
    }
    rx_check_leave();
    bool came = found;
    free(found);
    return came;
}

rx_note rx_note_take(const rx_checked *window, int rank, rx_note_kind kind, bool *was_known)
{
    rx_note note = {0};
    rx_window *win = window ? window->win : NULL;
    rx_waiter waiter =
        rx_waiter_for(win, rank, kind == RX_NOTE_POST ? RX_FOR_POST : RX_FOR_ARRIVAL);
    *was_known = true;
    while (!take(process_of(window, rank), win ? win->id : WHOLE_JOB, kind, &note, was_known)) {
        if (!win)
            rx_pause(&waiter.turns);
        else if (rx_waiter_pause(&waiter))
            break;
    }
    return note;
}

uint64_t rx_notes_meet(const rx_checked *window, uint64_t flags)
{
    int64_t rank = window ? window->win->rank : rx_check.rank;
    int64_t size = window ? window->win->size : rx_check.ranks;
    for (int64_t distance = 1; distance < size; distance *= 2) {
        bool was_known;
        rx_note_send(window, (int)((rank + distance) % size), RX_NOTE_MEETING,
                     (rx_note){.flags = flags});
        flags |= rx_note_take(window, (int)((rank + size - distance) % size), RX_NOTE_MEETING,
                              &was_known)
                     .flags;
    }
    return flags;
}

void rx_notes_forget(void)
{
    for (arrived *next; waiting; waiting = next) {
        next = waiting->next;
        free(waiting);
    }
}
