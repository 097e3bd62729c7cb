/* btl/strict: a simulated RDMA card, for tests only, that forgives nothing and takes every liberty
 * that the BTL interface allows.
 *
 * Lock order: the queue's lock, then one card's lock. Callbacks run under neither. */
#ifndef STRICT_H
#define STRICT_H

#include "opal_config.h"

#include "opal/mca/btl/btl.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    STRICT_SLOTS = 1 << 18,
    STRICT_MAX_DEPTH = 256
};

/* What the seed drew. It is the same in every process of a job. */
struct strict_traits {
    size_t registration, handle_size;
    size_t put, put_alignment, put_limit, put_threshold;
    size_t get, get_alignment, get_limit, get_threshold;
    size_t fetching, nonfetching, narrow, glob;
    size_t add, cswap, swap, bit_and, bit_or, bit_xor, logical, min, max;
    size_t flush, lag, delay, depth;
    size_t busy, callback_inline, return_one, reenter;
    size_t device, device_registers;
    size_t idle_flush;
};

/* Countdowns, which a test may set and read through MPI_T while it runs. */
struct strict_faults {
    int rank;
    int registration;
    int operation;
    int run;
    int at_posting;
};

enum strict_kind {
    STRICT_PUT,
    STRICT_GET,
    STRICT_ATOMIC,
    STRICT_FETCH,
    STRICT_CSWAP
};

struct strict_atomic {
    uint64_t address, operand, compare;
    mca_btl_base_atomic_op_t op;
    bool is_cswap, narrow;
};

/* A slot is free while its key is zero. No process uses a key twice. */
struct strict_slot {
    uint64_t key, base, size;
    uint64_t distance; /* from an address to its bytes: 0, except on the device */
    uint32_t access;
};

/* One for each process, mapped by all its peers. `lock` covers every other field, and every access
 * that the BTL makes to that process's memory. */
struct strict_card {
    pthread_mutex_t lock;
    sem_t asked, answered; /* between the lock's holder and the owner's atomic thread */
    struct strict_atomic request;
    uint64_t answer;
    struct strict_slot slots[STRICT_SLOTS];
};

struct mca_btl_base_endpoint_t {
    struct mca_btl_base_endpoint_t *next;
    struct strict_card *card;
    pid_t pid;
};

/* The start of a handle. Filler that depends on the key makes up the rest. */
struct strict_ticket {
    uint64_t key;
    uint32_t slot;
    int32_t pid;
};

struct strict_op {
    enum strict_kind kind;
    struct mca_btl_base_endpoint_t *endpoint;
    void *local;
    uint64_t remote;
    size_t size;
    struct strict_atomic atomic;
    mca_btl_base_registration_handle_t *local_handle;
    struct strict_ticket local_ticket, remote_ticket; /* a zero key stands for no handle */
    uint64_t local_distance, remote_distance;         /* those of the slots */
    mca_btl_base_rdma_completion_fn_t callback;
    void *context, *data;
    uint64_t due;
    int status;
    bool performed, reported_at_posting;
};

extern mca_btl_base_module_t strict_module;
extern struct strict_traits strict_traits;
extern struct strict_faults strict_faults;
extern struct mca_btl_base_endpoint_t strict_self;

/* component.c */
_Noreturn void strict_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* settings.c */
void strict_settings_register(const mca_base_component_t *component);
void strict_settings_draw(void);
uint64_t strict_seed(void);
uint64_t strict_mix(uint64_t value);
bool strict_registration_fails(void);
bool strict_operation_fails(void);

/* card.c */
int strict_card_create(void);
void strict_card_destroy(void);
struct mca_btl_base_endpoint_t *strict_endpoint_open(pid_t pid, int fd);
bool strict_endpoint_exists(const struct mca_btl_base_endpoint_t *endpoint);
void strict_card_copy(const struct strict_op *op, size_t offset, size_t size);
uint64_t strict_card_atomic(const struct strict_op *op, bool dawdle);

/* device.c */
uint32_t strict_device_flags(void);
/* Returns false if the card cannot register the memory, and otherwise gives a slot's distance. */
bool strict_device_admits(const void *base, uint64_t *distance);

/* registry.c */
mca_btl_base_registration_handle_t *strict_register(mca_btl_base_module_t *btl,
                                                    struct mca_btl_base_endpoint_t *endpoint,
                                                    void *base, size_t size, uint32_t access);
int strict_deregister(mca_btl_base_module_t *btl, mca_btl_base_registration_handle_t *handle);
struct strict_ticket strict_local_ticket(const mca_btl_base_registration_handle_t *handle);
struct strict_ticket strict_remote_ticket(const mca_btl_base_registration_handle_t *handle);
void strict_check_local(const struct strict_op *op);
/* Returns with the target's card locked, if it returns at all. */
void strict_lock_remote(const struct strict_op *op);
void strict_check_leaks(void);

/* post.c */
extern const char *const strict_kind_names[];
void strict_offer_operations(mca_btl_base_module_t *module);

/* queue.c */
void strict_queue_start(uint64_t seed);
int strict_submit(struct strict_op *op);
int strict_progress(void);
int strict_flush(mca_btl_base_module_t *btl, struct mca_btl_base_endpoint_t *endpoint);
void strict_check_idle(void);

#endif
