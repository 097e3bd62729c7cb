/* Drives btl/strict with no one-sided component in between, for the tests of the BTL itself. */
#ifndef STRICT_DIRECT_H
#define STRICT_DIRECT_H

#include "opal_config.h"

#include "opal/mca/btl/btl.h"

#include <stdbool.h>
#include <stdint.h>

typedef mca_btl_base_registration_handle_t handle_t;
typedef struct mca_btl_base_endpoint_t endpoint_t;

extern mca_btl_base_module_t *btl;

/* One operation's fate, filled in by `completed`. */
struct completion {
    int calls, status;
    unsigned long sequence;
};

struct transfer {
    endpoint_t *endpoint;
    void *local;
    handle_t *local_handle;
    uint64_t remote;
    handle_t *remote_handle;
    size_t size;
};

void direct_start(void);
/* Returns the exit status. Rank 0 prints "ok" if no expectation failed on any rank. */
int direct_finish(void);
void expect(bool condition, const char *format, ...) __attribute__((format(printf, 2, 3)));

endpoint_t *endpoint_of(int rank);
handle_t *registered(void *base, size_t size);
void completed(mca_btl_base_module_t *module, endpoint_t *endpoint, void *local, handle_t *handle,
               void *completion, void *data, int status);
int post_put(const struct transfer *t, struct completion *c);
int post_get(const struct transfer *t, struct completion *c);
int post_fetch(const struct transfer *t, mca_btl_base_atomic_op_t op, uint64_t operand,
               struct completion *c);
int post_cswap(const struct transfer *t, uint64_t compare, uint64_t value, struct completion *c);
bool is_busy(int code);
void progress(void);

/* Posts until accepted, then waits for the callback if there is to be one. */
#define FINISH(post, ...)                                                                          \
    do {                                                                                           \
        struct completion c_ = {0};                                                                \
        int code_;                                                                                 \
        while (is_busy(code_ = post(__VA_ARGS__, &c_)))                                            \
            progress();                                                                            \
        while (code_ == OPAL_SUCCESS && c_.calls == 0)                                             \
            progress();                                                                            \
    } while (0)

#endif
