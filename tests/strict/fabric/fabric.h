/* A filter in front of libfabric, for tests only. Preloaded, it makes the provider of rdmax's own
 * endpoint ask for what those of real cards ask for, and aborts when a rule is broken. The MTL's
 * endpoint is left alone. provider.c has the personalities. */
#ifndef STRICT_FABRIC_H
#define STRICT_FABRIC_H

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

struct personality {
    const char *name;
    int modes; /* of registration */
    bool tells_emulation;
    enum {
        HAS_DESCRIPTOR,
        REFUSES_DESCRIPTOR,
        IGNORES_DESCRIPTOR
    } waiting;
};

extern const struct personality *personality;

_Noreturn void fabric_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether the variable STRICT_FABRIC_DEVICES has this value. */
bool devices_are(const char *value);

/* The description as the real provider gave it, to be freed. */
struct fi_info *real_info(const struct fi_info *info);

/* Each replaces the tables of a new object. */
void filter_regions(struct fid_domain *domain);
void filter_queue(struct fid_cq *queue);
void filter_endpoint(struct fid_ep *endpoint);

void check_no_region_is_left(const struct fid *domain);

/* Aborts unless the descriptor covers the memory, where the personality needs that. */
void check_local(const void *descriptor, const void *address, size_t size, uint64_t access);

/* Where the real provider finds a remote address. */
uint64_t real_address(uint64_t address, uint64_t key);

/* Has the queue report an operation as failed. */
void queue_fail(void *context);

/* For tests, by dlsym: makes the next read, write or atomic fail. */
EXPORTED void strict_fabric_fail_next(void);

#endif
