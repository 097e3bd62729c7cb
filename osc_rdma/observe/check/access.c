#include "observe/check/access.h"

enum {
    VECTORS_IN_A_LETTER = (RX_LONGEST_LETTER - sizeof(rx_access_head)) / sizeof(rx_vector)
};

/* By process: the last moments that went there, and that came from there. */
static rx_moment **sent, **heard;
static void (*take_access)(int process, const rx_access_head *head, rx_moment *issued,
                           const rx_vector *vectors, size_t count);

void rx_access_start(void (*take)(int process, const rx_access_head *head, rx_moment *issued,
                                  const rx_vector *vectors, size_t count))
{
    take_access = take;
    sent = rx_check_allocate(2 * (size_t)rx_check.ranks * sizeof(rx_moment *));
    heard = sent + rx_check.ranks;
}

void rx_access_stop(void)
{
    for (int i = 0; i < 2 * rx_check.ranks; i++)
        rx_moment_release(sent[i]);
    free((void *)sent);
}

void rx_access_send(int process, const rx_access_head *head, rx_moment *issued,
                    const rx_vector *vectors, size_t count)
{
    if (process == rx_check.rank) {
        take_access(process, head, issued, vectors, count);
        return;
    }
    if (rx_mail_is_congested()) {
        rx_check_forgets();
        return;
    }
    if (sent[process] != issued) {
        rx_moment_release(sent[process]);
        sent[process] = issued;
        issued->holders++;
        rx_mail_write(process, RX_MAIL_MOMENT, issued->times, rx_moment_bytes(), "", 0);
    }
    rx_site_send(head->site, process);
    for (size_t done = 0; done < count; done += VECTORS_IN_A_LETTER)
        rx_mail_write(process, RX_MAIL_ACCESS, head, sizeof *head, vectors + done,
                      rx_min(count - done, VECTORS_IN_A_LETTER) * sizeof *vectors);
}

void rx_access_read_moment(int source, const void *letter, size_t length)
{
    (void)length;
    rx_moment_release(heard[source]);
    heard[source] = rx_moment_new(letter);
}

void rx_access_read(int source, const void *letter, size_t length)
{
    const rx_access_head *head = letter;
    take_access(source, head, heard[source], (const rx_vector *)(head + 1),
                (length - sizeof *head) / sizeof(rx_vector));
}
