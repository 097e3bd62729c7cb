/* The completion queue, which can report an operation as failed. */
#include "fabric.h"

enum {
    PROVIDERS_CODE = 4711
};

static struct fi_ops_cq real, table;
static void *failed;

void queue_fail(void *context)
{
    failed = context;
}

static ssize_t read_entries(struct fid_cq *queue, void *entries, size_t count)
{
    return failed ? -FI_EAVAIL : real.read(queue, entries, count);
}

static ssize_t read_failure(struct fid_cq *queue, struct fi_cq_err_entry *entry, uint64_t flags)
{
    if (!failed)
        return real.readerr(queue, entry, flags);
    entry->op_context = failed;
    entry->err = FI_EIO;
    entry->prov_errno = PROVIDERS_CODE;
    failed = NULL;
    return 1;
}

static const char *describe(struct fid_cq *queue, int code, const void *data, char *text,
                            size_t capacity)
{
    return code == PROVIDERS_CODE ? "the cable was pulled"
                                  : real.strerror(queue, code, data, text, capacity);
}

void filter_queue(struct fid_cq *queue)
{
    table = real = *queue->ops;
    table.read = read_entries;
    table.readerr = read_failure;
    table.strerror = describe;
    queue->ops = &table;
}
