#include "observe/check/access.h"

enum {
    VECTORS_IN_A_MESSAGE = (RX_LONGEST_CHECK_MESSAGE - sizeof(rx_access_head)) / sizeof(rx_vector)
};

/* By process: the last clock snapshots that went there, and that came from there. */
static rx_clock_snapshot **sent, **heard;
static void (*take_access)(int process, const rx_access_head *head, rx_clock_snapshot *issued,
                           const rx_vector *vectors, size_t count);

void rx_access_start(void (*take)(int process, const rx_access_head *head,
                                  rx_clock_snapshot *issued, const rx_vector *vectors,
                                  size_t count))
{
    take_access = take;
    sent = rx_check_allocate(2 * (size_t)rx_check.ranks * sizeof(rx_clock_snapshot *));
    heard = sent + rx_check.ranks;
}

void rx_access_stop(void)
{
    for (int i = 0; i < 2 * rx_check.ranks; i++)
        rx_clock_snapshot_release(sent[i]);
    free((void *)sent);
}

void rx_access_send(int process, const rx_access_head *head, rx_clock_snapshot *issued,
                    const rx_vector *vectors, size_t count)
{
    if (process == rx_check.rank) {
        take_access(process, head, issued, vectors, count);
        return;
    }
    if (rx_check_message_is_congested()) {
        rx_check_forgets();
        return;
    }
    if (sent[process] != issued) {
        rx_clock_snapshot_release(sent[process]);
        sent[process] = issued;
        issued->holders++;
        rx_check_message_write(process, RX_CHECK_MESSAGE_CLOCK, issued->times,
                               rx_clock_snapshot_bytes(), "", 0);
    }
    rx_site_send(head->site, process);
    for (size_t done = 0; done < count; done += VECTORS_IN_A_MESSAGE)
        rx_check_message_write(process, RX_CHECK_MESSAGE_ACCESS, head, sizeof *head, vectors + done,
                               rx_min(count - done, VECTORS_IN_A_MESSAGE) * sizeof *vectors);
}

void rx_access_read_clock(int source, const void *payload, size_t length)
{
    (void)length;
    rx_clock_snapshot_release(heard[source]);
    heard[source] = rx_clock_snapshot_new(payload);
}

void rx_access_read(int source, const void *payload, size_t length)
{
    const rx_access_head *head = payload;
    take_access(source, head, heard[source], (const rx_vector *)(head + 1),
                (length - sizeof *head) / sizeof(rx_vector));
}
