/* Reaches other processes' memory with no help from their MPI calls.
 *
 * A card is an anonymous memory file that peers open through /proc, so there is never a name to
 * leave behind. Data moves by process_vm_readv and process_vm_writev under the target card's lock,
 * which is why no operation sees half a word of another. */
#include "strict.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

struct mca_btl_base_endpoint_t strict_self;

static _Atomic(struct mca_btl_base_endpoint_t *) peers;
static int card_fd;
static pthread_t atomic_thread;
static atomic_bool stopping;

static uint64_t combine(const struct strict_atomic *a, uint64_t old)
{
    uint64_t mask = a->narrow ? UINT32_MAX : UINT64_MAX, sign = mask ^ mask >> 1;
    uint64_t operand = a->operand & mask;
    if (a->is_cswap)
        return old == (a->compare & mask) ? operand : old;
    bool operand_is_less = (operand ^ sign) < (old ^ sign);
    switch (a->op) {
    case MCA_BTL_ATOMIC_ADD:
        return old + operand;
    case MCA_BTL_ATOMIC_AND:
        return old & operand;
    case MCA_BTL_ATOMIC_OR:
        return old | operand;
    case MCA_BTL_ATOMIC_XOR:
        return old ^ operand;
    case MCA_BTL_ATOMIC_LAND:
        return old && operand;
    case MCA_BTL_ATOMIC_LOR:
        return old || operand;
    case MCA_BTL_ATOMIC_LXOR:
        return !old != !operand;
    case MCA_BTL_ATOMIC_MIN:
        return operand_is_less ? operand : old;
    case MCA_BTL_ATOMIC_MAX:
        return operand_is_less ? old : operand;
    default:
        return operand;
    }
}

static uint64_t update_by_cpu(const struct strict_atomic *a)
{
    if (a->narrow) {
        _Atomic uint32_t *word = (_Atomic uint32_t *)(uintptr_t)a->address;
        uint32_t old = *word;
        while (!atomic_compare_exchange_weak(word, &old, (uint32_t)combine(a, old)))
            continue;
        return old;
    }
    _Atomic uint64_t *word = (_Atomic uint64_t *)(uintptr_t)a->address;
    uint64_t old = *word;
    while (!atomic_compare_exchange_weak(word, &old, combine(a, old)))
        continue;
    return old;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

/* Only a CPU instruction inside the owner is atomic against the CPU, so GLOB needs a thread. */
static void *serve_atomics(void *unused)
{
    struct strict_card *card = strict_self.card;
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    for (await(&card->asked); !stopping; await(&card->asked)) {
        card->answer = update_by_cpu(&card->request);
        sem_post(&card->answered);
    }
    return unused;
}

static struct strict_card *map_card(int fd)
{
    void *card = mmap(NULL, sizeof(struct strict_card), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (card == MAP_FAILED)
        strict_abort("cannot map a card: %s", strerror(errno));
    return card;
}

int strict_card_create(void)
{
    card_fd = memfd_create("btl-strict", MFD_CLOEXEC);
    if (card_fd < 0 || ftruncate(card_fd, sizeof(struct strict_card)) != 0)
        strict_abort("cannot make a card: %s", strerror(errno));
    struct strict_card *card = map_card(card_fd);
    strict_self = (struct mca_btl_base_endpoint_t){.card = card, .pid = getpid()};

    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&card->lock, &shared);
    pthread_mutexattr_destroy(&shared);
    sem_init(&card->asked, 1, 0);
    sem_init(&card->answered, 1, 0);

    /* Yama would keep sibling ranks out. The call fails, harmlessly, on kernels without it. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    stopping = false;
    if (strict_traits.glob && pthread_create(&atomic_thread, NULL, serve_atomics, NULL) != 0)
        strict_abort("cannot start the atomic thread");
    return card_fd;
}

void strict_card_destroy(void)
{
    if (strict_traits.glob) {
        stopping = true;
        sem_post(&strict_self.card->asked);
        pthread_join(atomic_thread, NULL);
    }
    for (struct mca_btl_base_endpoint_t *peer = peers, *next; peer; peer = next) {
        next = peer->next;
        munmap(peer->card, sizeof *peer->card);
        free(peer);
    }
    peers = NULL;
    munmap(strict_self.card, sizeof *strict_self.card);
    close(card_fd);
}

struct mca_btl_base_endpoint_t *strict_endpoint_open(pid_t pid, int fd)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
    int opened = open(path, O_RDWR | O_CLOEXEC);
    struct mca_btl_base_endpoint_t *peer = malloc(sizeof *peer);
    if (opened < 0 || !peer)
        strict_abort("cannot open the card at %s: %s", path, strerror(errno));
    *peer = (struct mca_btl_base_endpoint_t){.next = peers, .card = map_card(opened), .pid = pid};
    close(opened);
    while (!atomic_compare_exchange_weak(&peers, &peer->next, peer))
        continue;
    return peer;
}

bool strict_endpoint_exists(const struct mca_btl_base_endpoint_t *endpoint)
{
    for (const struct mca_btl_base_endpoint_t *peer = peers; peer; peer = peer->next)
        if (peer == endpoint)
            return true;
    return endpoint == &strict_self;
}

static void move(const struct strict_op *op, bool outward, char *local, uint64_t remote,
                 size_t size)
{
    for (size_t done = 0; done < size;) {
        struct iovec here = {local + done, size - done};
        struct iovec there = {(void *)(uintptr_t)(remote + done), size - done};
        ssize_t moved = outward ? process_vm_writev(op->endpoint->pid, &here, 1, &there, 1, 0)
                                : process_vm_readv(op->endpoint->pid, &here, 1, &there, 1, 0);
        if (moved <= 0) {
            /* The card outlives this process, and others would wait for its lock for ever. */
            pthread_mutex_unlock(&op->endpoint->card->lock);
            strict_abort("%s of %zu bytes at %p met memory that is gone: %s",
                         strict_kind_names[op->kind], op->size, there.iov_base, strerror(errno));
        }
        done += (size_t)moved;
    }
}

void strict_card_copy(const struct strict_op *op, size_t offset, size_t size)
{
    strict_lock_remote(op);
    move(op, op->kind == STRICT_PUT, (char *)op->local + op->local_distance + offset,
         op->remote + op->remote_distance + offset, size);
    pthread_mutex_unlock(&op->endpoint->card->lock);
}

static uint64_t update_coherently(const struct strict_op *op)
{
    struct strict_card *card = op->endpoint->card;
    if (op->endpoint == &strict_self)
        return update_by_cpu(&op->atomic);
    card->request = op->atomic;
    sem_post(&card->asked);
    await(&card->answered);
    return card->answer;
}

/* As over a bus: a read, then a write even of an unchanged value, with the CPU free in between. */
static uint64_t update_by_bus(const struct strict_op *op, bool dawdle)
{
    uint32_t narrow = 0;
    uint64_t wide = 0;
    char *word = op->atomic.narrow ? (char *)&narrow : (char *)&wide;
    move(op, false, word, op->remote, op->size);
    uint64_t old = op->atomic.narrow ? narrow : wide;
    if (dawdle)
        sched_yield();
    wide = combine(&op->atomic, old);
    narrow = (uint32_t)wide;
    move(op, true, word, op->remote, op->size);
    return old;
}

uint64_t strict_card_atomic(const struct strict_op *op, bool dawdle)
{
    strict_lock_remote(op);
    uint64_t old = strict_traits.glob ? update_coherently(op) : update_by_bus(op, dawdle);
    pthread_mutex_unlock(&op->endpoint->card->lock);
    return old;
}
