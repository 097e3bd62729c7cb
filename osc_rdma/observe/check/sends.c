#include "observe/check/sends.h"

static rx_sent *under_way;
static _Atomic size_t unmatched;
static _Atomic long rest; /* calls until the next search, so that each costs little on average */

static void put_back(rx_sent *first, rx_sent *last)
{
    rx_check_enter();
    last->next = under_way;
    under_way = first;
    rx_check_leave();
}

static rx_sent *take_all(void)
{
    rx_check_enter();
    rx_sent *all = under_way;
    under_way = NULL;
    rx_check_leave();
    return all;
}

/* Frees a message that has been sent. That should be soon, since its request holds a reference to
 * the communicator. */
static bool has_ended(rx_sent *message)
{
    if (message->request && !rx_pml_is_done(message->request))
        return false;
    if (message->request)
        rx_pml_finish(message->request);
    free(message);
    return true;
}

void rx_sends_add(ompi_communicator_t *comm, rx_tag tag, rx_sent *message)
{
    size_t counted = message->matched ? message->length : 0;
    message->request = (message->matched ? rx_pml_send_matched : rx_pml_send)(
        comm, message->rank, tag, message->bytes, message->length);
    if (has_ended(message))
        return;
    unmatched += counted;
    put_back(message, message);
}

static void search(void)
{
    rx_sent *first = NULL, *last = NULL;
    long left = 0;
    for (rx_sent *message = take_all(), *next; message; message = next) {
        size_t counted = message->matched ? message->length : 0;
        next = message->next;
        if (has_ended(message)) {
            unmatched -= counted;
            continue;
        }
        *(first ? &last->next : &first) = message;
        last = message;
        left++;
    }
    if (first)
        put_back(first, last);
    rest = left;
}

size_t rx_sends_reap(void)
{
    if (--rest <= 0)
        search();
    return unmatched;
}

void rx_sends_abandon(void)
{
    search();
    for (rx_sent *message = under_way; message; message = message->next)
        ompi_request_free(&message->request);
}
