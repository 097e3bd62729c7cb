/* A network that reaches a peer's memory: the table behind the rdma route.
 *
 * Callers decide by the capabilities, and never by the name. Operations have no order among
 * themselves. Any post may run progress, and with it any callback, so none is made under a mutex.
 */
#ifndef RX_NET_RMA_H
#define RX_NET_RMA_H

#include "core/data/kernel.h"
#include "progress/poll.h"

enum {
    RX_MOST_RMAS = 4,
    RX_LARGEST_KEY = 1024,
    RX_LARGEST_HOST_KEY =
        256, /* the key of memory that is on no device has only zeros beyond this */
    RX_LARGEST_ALIGNMENT = 256
};

typedef struct rx_rma rx_rma;
typedef struct rx_endpoint rx_endpoint;
typedef struct rx_registration rx_registration;

/* How much a NIC does without its target, where its library emulates the rest. */
typedef enum {
    RX_OFFLOAD_UNKNOWN,
    RX_OFFLOAD_NOTHING,
    RX_OFFLOAD_TRANSFERS,
    RX_OFFLOAD_ATOMICS
} rx_offload;

/* Ranks agree on a network only if it has the same name and protocol fields on all of them. */
typedef struct {
    /* If so, all memory that it touches must be registered, however many nodes a window spans. */
    bool registers;
    size_t key_size; /* of a packed remote key, at most RX_LARGEST_KEY */
    /* Transfers start and end on multiples of these powers of two. */
    size_t put_unit, get_unit;
    /* On 64-bit integers, and without the target: a bit for each rx_code. None, or some with RX_SUM
     * and RX_CAS. */
    unsigned atomics;
    bool narrow_atomics; /* the same on 32 bits */
    bool coherent;       /* its atomics are atomic against the CPU's */
    bool reaches_devices;

    /* These may differ between ranks. */
    size_t put_limit, get_limit;
    bool needs_flush;    /* otherwise whatever has finished has landed */
    bool flush_may_miss; /* a put that finished while it was posted, which a get then has to follow
                          */
    bool sends_when_posted;     /* an operation that is posted needs this process no more */
    bool needs_writable_source; /* of a put, though it only reads that */
    bool finishes_in_order;     /* so that an operation waits for earlier ones to other ranks */
    bool connects_slowly;       /* the first contact needs the target to call MPI */
    bool may_never_finish;      /* the operations on an endpoint that `is_lost` */
    uint32_t latency;           /* lower is preferred */
} rx_rma_capabilities;

typedef enum {
    RX_REMOTE_READ = 1,
    RX_REMOTE_WRITE = 2, /* atomics too */
    RX_LOCAL_WRITE = 4,
    RX_ALL_RIGHTS = 7
} rx_rights;

/* An address as a network reaches it. The key is packed. A network that has to unpack keys for each
 * endpoint, as UCP does, caches them by their bytes, which keeps their lifetime out of the table.
 */
typedef struct {
    rx_endpoint *endpoint;
    uint64_t address;
    const void *key;
} rx_remote;

/* One operation. It, its key and its local memory last until it has finished. */
typedef struct rx_rma_request {
    /* Called only after RX_POSTED, perhaps before the post returns. Must not wait. */
    void (*complete)(struct rx_rma_request *request, bool well);
    rx_remote remote;
    void *local;
    rx_registration *registration; /* of `local` */
    uint64_t bytes;

    /* These belong to the network. */
    void *held;
    uint64_t operand;
} rx_rma_request;

typedef struct {
    rx_code code;
    bool narrow;
    uint64_t operand;
    uint64_t expected; /* with RX_CAS */
} rx_atomic;

typedef enum {
    RX_POSTED,
    RX_FINISHED,
    RX_BUSY, /* post it again after some progress */
    RX_FAILED
} rx_posting;

typedef struct {
    /* Whether it reaches a rank of a group that was surveyed. Makes no contact. NULL if it reaches
     * every rank. */
    bool (*reaches)(const rx_rma *rma, ompi_group_t *group, int rank);
    /* For a peer's first use, which may be in a callback. It lasts until MPI ends. NULL if the
     * rank is out of reach after all, and operations on it then fail. */
    rx_endpoint *(*endpoint)(const rx_rma *rma, ompi_group_t *group, int rank);

    /* Called only if the network `registers`. register_memory gives NULL on failure. `rights` is a
     * set of rx_rights. */
    rx_registration *(*register_memory)(const rx_rma *rma, void *address, size_t size,
                                        unsigned rights);
    void (*deregister)(const rx_rma *rma, rx_registration *registration);
    void (*pack_key)(const rx_rma *rma, const rx_registration *registration, void *key);

    /* A put has finished when its source is free, and has landed only after a flush. */
    rx_posting (*put)(const rx_rma *rma, rx_rma_request *request);
    rx_posting (*get)(const rx_rma *rma, rx_rma_request *request);
    /* Leaves the old value in the local memory. It may use the two words after that. */
    rx_posting (*atomic)(const rx_rma *rma, rx_rma_request *request, const rx_atomic *atomic);
    /* Finishes once the finished puts and atomics to the request's endpoint have landed. */
    rx_posting (*flush)(const rx_rma *rma, rx_rma_request *request);
    /* These two only with `may_never_finish`. The function is called, as a callback, whenever an
     * endpoint is lost. */
    void (*report_losses)(void (*on_loss)(void));
    bool (*is_lost)(const rx_endpoint *endpoint);
} rx_rma_ops;

/* One for the process, until MPI ends. */
struct rx_rma {
    const rx_rma_ops *ops;
    const char *name;
    char title[32]; /* what messages call it */
    int index;      /* below RX_MOST_RMAS; what peers name it by */
    rx_rma_capabilities can;
    rx_poller *progress; /* NULL if it moves with Open MPI's event loop */
    bool is_own;         /* it needs nothing of Open MPI, so the progress thread may drive it */
};

RX_INLINE bool rx_rma_reaches(const rx_rma *rma, ompi_group_t *group, int rank)
{
    return !rma->ops->reaches || rma->ops->reaches(rma, group, rank);
}

RX_INLINE bool rx_rma_has_atomic(const rx_rma *rma, rx_code code)
{
    return rma->can.atomics & 1U << code;
}

#endif
