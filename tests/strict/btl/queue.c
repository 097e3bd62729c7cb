/* Decides when each operation happens, and when its caller hears of it.
 *
 * Time is counted in progress calls. An operation is performed and reported at its posting or
 * some time later, in no order. Where btl_flush is offered, a reported put or non-fetching atomic
 * may still be on its way: it lags until a flush, or until its own time comes. */
#include "strict.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LAGGING = 64,
    MAX_LAGGING_SIZE = 1 << 16
};

/* `lock` covers all of this; the two counts may be read without it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct strict_op waiting[STRICT_MAX_DEPTH], lagging[MAX_LAGGING];
static atomic_size_t waiting_count, lagging_count;
static uint64_t now, random_state;

static _Thread_local int callbacks_running;

void strict_queue_start(uint64_t seed)
{
    random_state = seed;
}

static size_t below(size_t bound)
{
    return strict_mix(random_state++) % bound;
}

static bool chance(size_t percent)
{
    return below(100) < percent;
}

/* Bytes have no order within a transfer either, so the end sometimes goes first. */
static void transfer(const struct strict_op *op)
{
    size_t cut = 0;
    if (op->size >= 16 && chance(25)) {
        cut = 8 + below(op->size - 8);
        cut -= (op->remote + cut) % 8;
    }
    strict_card_copy(op, cut, op->size - cut);
    if (cut > 0 && chance(10))
        sched_yield();
    if (cut > 0)
        strict_card_copy(op, 0, cut);
}

static void take_effect(const struct strict_op *op)
{
    if (op->kind == STRICT_PUT || op->kind == STRICT_GET) {
        transfer(op);
        return;
    }
    uint64_t old = strict_card_atomic(op, chance(10));
    uint32_t narrow = (uint32_t)old;
    if (op->kind != STRICT_ATOMIC)
        memcpy(op->local, op->atomic.narrow ? (void *)&narrow : (void *)&old, op->size);
}

static void land(size_t index)
{
    take_effect(&lagging[index]);
    free(lagging[index].local);
    lagging[index] = lagging[lagging_count - 1];
    lagging_count--;
}

static void land_all(const struct mca_btl_base_endpoint_t *endpoint)
{
    for (size_t i = lagging_count; i-- > 0;)
        if (!endpoint || lagging[i].endpoint == endpoint)
            land(i);
}

static bool may_lag(const struct strict_op *op)
{
    bool one_way = op->kind == STRICT_PUT || op->kind == STRICT_ATOMIC;
    if (strict_traits.idle_flush && !op->reported_at_posting)
        return false;
    return strict_traits.flush && strict_traits.lag && one_way && op->size <= MAX_LAGGING_SIZE;
}

static void start_lagging(const struct strict_op *op)
{
    if (lagging_count == MAX_LAGGING)
        land(below(MAX_LAGGING));
    struct strict_op copy = *op;
    copy.due = now + 1 + below(strict_traits.lag);
    if (op->kind == STRICT_PUT) {
        copy.local = malloc(op->size + 1);
        if (!copy.local)
            strict_abort("out of memory");
        memcpy(copy.local, (char *)op->local + op->local_distance, op->size);
        copy.local_distance = 0;
    }
    lagging[lagging_count] = copy;
    lagging_count++;
}

/* The source is read and the local handle checked only now, as late as a card may do it. */
static void perform(struct strict_op *op)
{
    if (op->performed)
        return;
    op->performed = true;
    strict_check_local(op);
    if (op->status != OPAL_SUCCESS)
        return;
    /* Such a card keeps a get behind the puts before it. */
    if (strict_traits.idle_flush && op->kind == STRICT_GET)
        land_all(op->endpoint);
    if (may_lag(op) && chance(80))
        start_lagging(op);
    else
        take_effect(op);
}

static void report(const struct strict_op *op)
{
    if (!op->callback)
        return;
    callbacks_running++;
    op->callback(&strict_module, op->endpoint, op->local, op->local_handle, op->context, op->data,
                 op->status);
    callbacks_running--;
}

static bool take_due(struct strict_op *op)
{
    size_t count = waiting_count, start = count ? below(count) : 0;
    for (size_t i = 0; i < count; i++) {
        struct strict_op *candidate = &waiting[(start + i) % count];
        if (candidate->due > now)
            continue;
        perform(candidate);
        *op = *candidate;
        *candidate = waiting[count - 1];
        waiting_count--;
        return true;
    }
    return false;
}

int strict_progress(void)
{
    if (callbacks_running)
        strict_abort("progress was called from a completion callback");
    if (waiting_count == 0 && lagging_count == 0)
        return 0;
    int reported = 0;
    struct strict_op op;
    pthread_mutex_lock(&lock);
    now++;
    for (size_t i = lagging_count; i-- > 0;)
        if (lagging[i].due <= now)
            land(i);
    for (; take_due(&op); reported++) {
        pthread_mutex_unlock(&lock);
        report(&op);
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
    return reported;
}

static int admit(struct strict_op *op, bool *report_now)
{
    if (waiting_count >= strict_traits.depth)
        return OPAL_ERR_OUT_OF_RESOURCE;
    if (chance(strict_traits.busy))
        return chance(50) ? OPAL_ERR_OUT_OF_RESOURCE : OPAL_ERR_TEMP_OUT_OF_RESOURCE;
    op->status = strict_operation_fails() ? OPAL_ERR_UNREACH : OPAL_SUCCESS;
    if (op->status != OPAL_SUCCESS && (strict_faults.at_posting || !op->callback))
        return op->status;
    if (op->status == OPAL_SUCCESS && chance(strict_traits.return_one)) {
        op->reported_at_posting = true;
        perform(op);
        return 1;
    }
    *report_now = op->reported_at_posting = chance(strict_traits.callback_inline);
    /* A queued operation may also happen at once, and be reported only later. */
    if (*report_now || chance(20))
        perform(op);
    if (!*report_now) {
        op->due = now + 1 + below(strict_traits.delay + 1);
        waiting[waiting_count] = *op;
        waiting_count++;
    }
    return OPAL_SUCCESS;
}

static void maybe_progress(size_t percent)
{
    if (percent == 0 || callbacks_running)
        return;
    pthread_mutex_lock(&lock);
    bool wanted = chance(percent);
    pthread_mutex_unlock(&lock);
    if (wanted)
        strict_progress();
}

int strict_submit(struct strict_op *op)
{
    maybe_progress(strict_traits.reenter);
    bool report_now = false;
    pthread_mutex_lock(&lock);
    int code = admit(op, &report_now);
    pthread_mutex_unlock(&lock);
    if (report_now)
        report(op);
    return code;
}

/* Completes one endpoint's operations and no others, and leaves most callbacks for later. */
int strict_flush(mca_btl_base_module_t *btl, struct mca_btl_base_endpoint_t *endpoint)
{
    (void)btl;
    if (callbacks_running)
        strict_abort("flush was called from a completion callback");
    if (endpoint && !strict_endpoint_exists(endpoint))
        strict_abort("flush on a foreign endpoint");
    pthread_mutex_lock(&lock);
    for (size_t i = waiting_count; i-- > 0;) {
        if (endpoint && waiting[i].endpoint != endpoint)
            continue;
        perform(&waiting[i]);
        if (!waiting[i].callback)
            waiting[i] = waiting[--waiting_count];
    }
    if (!strict_traits.idle_flush)
        land_all(endpoint);
    pthread_mutex_unlock(&lock);
    maybe_progress(strict_traits.reenter);
    return OPAL_SUCCESS;
}

void strict_check_idle(void)
{
    if (waiting_count > 0 || lagging_count > 0)
        strict_abort("at the end, %zu operations are outstanding and %zu unflushed",
                     (size_t)waiting_count, (size_t)lagging_count);
}
