/* An access to a target, as its origin reports it there once it is complete. */
#ifndef RX_OBSERVE_CHECK_ACCESS_H
#define RX_OBSERVE_CHECK_ACCESS_H

#include "core/data/kernel.h"
#include "core/op.h"
#include "observe/check/clock.h"
#include "observe/check/site.h"

/* Besides the operations, these count as accesses. A lock names a byte that no window has. */
enum {
    RX_LOAD = RX_CODE_COUNT, /* these two are a process's own: see observe/check/own.h */
    RX_STORE,
    RX_SHARED_LOCK,
    RX_EXCLUSIVE_LOCK
};

#define RX_LOCKED_BYTE ((rx_vector){UINT64_MAX - 1, 0, 1, 1})

typedef enum {
    RX_IN_PASSIVE,
    RX_IN_FENCE,
    RX_IN_PSCW
} rx_epoch_kind;

/* How we know of a load or a store, and so what its site is. */
typedef enum {
    RX_BY_SNAPSHOT, /* the fence that follows it */
    RX_BY_INSTRUCTION,
    RX_AS_BUFFER /* the operation that has it */
} rx_own_way;

typedef struct {
    rx_site site;
    rx_time completed; /* by its origin's clock */
    uint64_t epoch;    /* the target's count of fences or posts, if it is in such an epoch */
    uint32_t window;   /* the target's id for it */
    int32_t origin;    /* in the window */
    uint8_t code;      /* an rx_code, or one of the above */
    uint8_t type;
    uint8_t epoch_kind;
    uint8_t way;    /* an rx_own_way */
    bool unchecked; /* of a lock */
    bool same_op;   /* its origin has promised that */
} rx_access_head;

RX_INLINE bool rx_access_is_lock(const rx_access_head *access)
{
    return access->code == RX_SHARED_LOCK || access->code == RX_EXCLUSIVE_LOCK;
}

RX_INLINE bool rx_access_is_own(const rx_access_head *access)
{
    return access->code == RX_LOAD || access->code == RX_STORE;
}

RX_INLINE bool rx_access_writes(const rx_access_head *access)
{
    return access->code != RX_GET && access->code != RX_NO_OP && access->code != RX_LOAD &&
           !rx_access_is_lock(access);
}

RX_INLINE bool rx_access_is_atomic(const rx_access_head *access)
{
    return access->code < RX_CODE_COUNT && rx_code_is_atomic((rx_code)access->code);
}

/* `issued` is the origin's clock at its call. */
void rx_access_send(int process, const rx_access_head *head, rx_clock_snapshot *issued,
                    const rx_vector *vectors, size_t count);

/* Starts the two readers below. rx_access_read hands each access to `take`, with the clock snapshot
 * that came before it. */
void rx_access_start(void (*take)(int process, const rx_access_head *head,
                                  rx_clock_snapshot *issued, const rx_vector *vectors,
                                  size_t count));
rx_check_message_reader rx_access_read_clock;
rx_check_message_reader rx_access_read;
void rx_access_stop(void);

#endif
