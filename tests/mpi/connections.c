/* rdmax's own TCP connections: who may connect, and what happens where there can be none. Each
 * stranger here is a rank calling on its own listener. connections.sh has the scenarios that print.
 */
#include "support/flags.h"
#include "support/scenario.h"
#include "support/usage.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    DESCRIPTORS = 256, /* that are searched */
    MOST_CALLERS = 64,
    PATIENCE_SECONDS = 20
};

static bool was_open[DESCRIPTORS]; /* before the first window */

static int option_of(int descriptor, int option)
{
    int value = -1;
    getsockopt(descriptor, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return value;
}

static bool listens(int descriptor, int type)
{
    return option_of(descriptor, SO_DOMAIN) == AF_INET && option_of(descriptor, SO_TYPE) == type &&
           (type == SOCK_DGRAM || option_of(descriptor, SO_ACCEPTCONN) == 1);
}

/* A host of the test network has one interface besides the loopback. */
static int find_listener(int type, struct sockaddr_in *address)
{
    int found = -1;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++) {
        if (was_open[descriptor] || !listens(descriptor, type))
            continue;
        require(found < 0, "rdmax listens twice");
        found = descriptor;
    }
    require(found >= 0 &&
                !getsockname(found, (struct sockaddr *)address, &(socklen_t){sizeof *address}),
            "rdmax does not listen");
    return found;
}

static struct window *make_window(enum flavour flavour, const char *carrier)
{
    struct window *w = window_make(flavour, MIB);
    check_info(w->win, "rdmax_carrier", carrier);
    return w;
}

static void use_and_free(struct window *w)
{
    check_ring(w, w->size, 1);
    check_ring(w, 8, 2);
    window_free(w);
}

static int call_ourselves(void)
{
    struct sockaddr_in address = {0};
    find_listener(SOCK_STREAM, &address);
    int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    require(descriptor >= 0 && !connect(descriptor, (struct sockaddr *)&address, sizeof address),
            "cannot connect: %s", strerror(errno));
    return descriptor;
}

static bool is_dropped(int descriptor)
{
    char byte;
    ssize_t got = recv(descriptor, &byte, 1, MSG_DONTWAIT);
    check(got <= 0, "a stranger has got an answer");
    return got == 0 || (got < 0 && errno == ECONNRESET);
}

/* Outside MPI, so it is the thread that drops it. */
static void await_drop(int descriptor)
{
    for (time_t end = time(NULL) + PATIENCE_SECONDS; !is_dropped(descriptor); usleep(1000))
        require(time(NULL) < end, "a stranger stays connected");
}

static void listens_only_where_allowed(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    const char *first = getenv("OMPI_MCA_btl_tcp_port_min_v4");
    const char *range = getenv("OMPI_MCA_btl_tcp_port_range_v4");
    const int types[] = {SOCK_STREAM, SOCK_DGRAM};
    for (int i = 0; i < LENGTH(types); i++) {
        struct sockaddr_in address = {0};
        find_listener(types[i], &address);
        uint32_t host = ntohl(address.sin_addr.s_addr);
        check(host != INADDR_ANY && host != INADDR_LOOPBACK, "it listens on %#x", host);
        long place = ntohs(address.sin_port) - (first ? strtol(first, NULL, 10) : 1024);
        check(place >= 0 && (!range || place < strtol(range, NULL, 10)), "it listens on port %d",
              ntohs(address.sin_port));
    }
    use_and_free(w);
}

/* A put frame for the window's memory comes in place of a hello, behind a wrong one, and in part.
 */
static void strangers_change_nothing(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    const struct {
        uint64_t hello[3];
        uint32_t kind, bytes;
        uint64_t address, data;
    } sent = {{1, 2, 0}, 2, sizeof sent.data, (uintptr_t)w->base, 77};
    const struct iovec attempts[] = {{(void *)&sent.kind, sizeof sent - sizeof sent.hello},
                                     {(void *)&sent, sizeof sent},
                                     {(void *)&sent, 5}};
    for (int i = 0; i < LENGTH(attempts); i++) {
        int stranger = call_ourselves();
        check_equal(send(stranger, attempts[i].iov_base, attempts[i].iov_len, 0),
                    attempts[i].iov_len);
        await_drop(stranger);
        close(stranger);
    }
    check_equal(own_words(w)[0], 0);
    window_barrier(w);
    use_and_free(w);
}

static void a_wrong_ring_reaches_nobody(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    struct sockaddr_in address = {0};
    struct pollfd doorbell = {.fd = find_listener(SOCK_DGRAM, &address), .events = POLLIN};
    window_free(w);
    usleep(300000); /* until the thread, which would take the ring, has ended */
    for (char byte; recv(doorbell.fd, &byte, 1, MSG_DONTWAIT) >= 0;)
        continue;
    int stranger = socket(AF_INET, SOCK_DGRAM, 0);
    check_equal(sendto(stranger, "ring", 4, 0, (struct sockaddr *)&address, sizeof address), 4);
    check_equal(poll(&doorbell, 1, 50), 0);
    close(stranger);
}

/* The job's first connection is made among them. */
static void surplus_and_idle_callers_are_dropped(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    int strangers[MOST_CALLERS + 20];
    for (int i = 0; i < LENGTH(strangers); i++)
        strangers[i] = call_ourselves();
    await_drop(strangers[LENGTH(strangers) - MOST_CALLERS - 1]);
    check(!is_dropped(strangers[LENGTH(strangers) - 1]), "the surplus went only with the idle");
    check_ring(w, w->size, 3);
    for (int i = 0; i < LENGTH(strangers); i++) {
        await_drop(strangers[i]);
        close(strangers[i]);
    }
    use_and_free(w);
}

/* One child ends at once, and one holds the sockets while the parent goes on. */
static void survives_fork(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    check_ring(w, w->size, 4);
    for (int lingers = 0; lingers < 2; lingers++) {
        pid_t child = fork();
        if (child == 0 && lingers)
            pause();
        if (child == 0)
            _exit(0);
        require(child > 0, "cannot fork");
        check_ring(w, w->size, 5 + (uint64_t)lingers);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    use_and_free(w);
}

static void *continue_later(void *process)
{
    sleep(3); /* longer than a message waits for its connection */
    kill(*(pid_t *)process, SIGCONT);
    return NULL;
}

/* The hosts of the test network share their process ids. */
static void survives_a_stopped_rank(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    pid_t target = getpid();
    MPI_Bcast(&target, sizeof target, MPI_BYTE, 1, w->comm);
    for (int round = 0; round < 2 && w->rank == 0;
         round++) { /* before it is connected, and after */
        pthread_t waker;
        kill(target, SIGSTOP);
        require(!pthread_create(&waker, NULL, continue_later, &target), "no thread");
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
        check_equal(word_fetch(w, 1, 0, MPI_SUM, 1), round);
        MPI_Win_unlock(1, w->win);
        pthread_join(waker, NULL);
    }
    window_barrier(w);
    use_and_free(w);
}

/* Both ranks live on, so nobody ends the job for them. The fence's signal may be what is lost. */
static void with_a_lost_connection(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    struct sockaddr_in listeners[2] = {0};
    find_listener(SOCK_STREAM, &listeners[w->rank]);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, listeners, sizeof *listeners, MPI_BYTE, w->comm);
    check_ring(w, 8, 1);
    window_barrier(w);
    for (int descriptor = 0; descriptor < DESCRIPTORS && w->rank == 1; descriptor++) {
        struct sockaddr_in own = {0}, other = {0};
        if (!getsockname(descriptor, (struct sockaddr *)&own, &(socklen_t){sizeof own}) &&
            !getpeername(descriptor, (struct sockaddr *)&other, &(socklen_t){sizeof other}) &&
            own.sin_family == AF_INET &&
            (own.sin_port == listeners[1].sin_port || other.sin_port == listeners[0].sin_port))
            shutdown(descriptor, SHUT_RDWR);
    }
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (time_t end = time(NULL) + PATIENCE_SECONDS; MPI_Win_fence(0, w->win) == MPI_SUCCESS;)
        require(time(NULL) < end, "no error comes");
    sleep(6); /* for the line, which waits in case the job ends anyway */
    window_free(w);
}

/* The put breaks off in the middle of its frame. The target must not take what follows for the
 * rest.
 */
static void with_a_bad_buffer(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    char *buffer = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(buffer != MAP_FAILED && !mprotect(buffer + MIB / 2, MIB / 2, PROT_NONE), "no memory");
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    word_get(w, w->next, 0);
    window_barrier(w);
    if (w->rank == 0) {
        MPI_Put(buffer, (int)MIB, MPI_BYTE, 1, 0, (int)MIB, MPI_BYTE, w->win);
        check_class(MPI_Win_flush(1, w->win), MPI_ERR_OTHER);
    }
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    linger();
    check_bytes((char *)w->base + MIB / 4, (char *)w->base, MIB / 4 * 3);
    munmap(buffer, MIB);
    window_free(w);
}

static void without_a_port(enum flavour flavour)
{
    use_and_free(make_window(flavour, "btl"));
}

static void with_a_closed_port(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    struct sockaddr_in address = {0};
    int listener = find_listener(SOCK_STREAM, &address), spare = socket(AF_INET, SOCK_STREAM, 0);
    require(dup2(spare, listener) == listener, "cannot close the listener");
    close(spare);
    window_barrier(w);
    use_and_free(w);
}

static void with_few_descriptors(enum flavour flavour)
{
    struct window *w = make_window(flavour, "tcp");
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = (rlim_t)descriptor_count() + 10;
    require(w->rank != 1 || !setrlimit(RLIMIT_NOFILE, &limit), "cannot set a limit");
    window_barrier(w);
    use_and_free(w);
}

static void without_a_thread(enum flavour flavour)
{
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, (size_t)1 << 60);
    require(!pthread_setattr_default_np(&huge), "cannot change the threads' stacks");
    pthread_attr_destroy(&huge);
    for (int i = 0; i < 2; i++) {
        struct window *w = make_window(flavour, "tcp");
        check_info(w->win, "rdmax_thread", "false");
        use_and_free(w);
    }
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(surplus_and_idle_callers_are_dropped, ON_CREATED),
        SCENARIO(listens_only_where_allowed, ON_CREATED),
        SCENARIO(strangers_change_nothing, ON_CREATED),
        SCENARIO(a_wrong_ring_reaches_nobody, ON_CREATED),
        SCENARIO(survives_fork, ON_CREATED | ON_ALLOCATED),
        SCENARIO(survives_a_stopped_rank, ON_CREATED | IF_NAMED),
        SCENARIO(with_a_lost_connection, ON_CREATED | IF_NAMED),
        SCENARIO(with_a_bad_buffer, ON_CREATED | IF_NAMED),
        SCENARIO(without_a_port, ON_CREATED | ON_ALLOCATED | IF_NAMED),
        SCENARIO(with_a_closed_port, ON_CREATED | IF_NAMED),
        SCENARIO(with_few_descriptors, ON_CREATED | IF_NAMED),
        SCENARIO(without_a_thread, ON_CREATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        was_open[descriptor] = listens(descriptor, SOCK_STREAM) || listens(descriptor, SOCK_DGRAM);
    int status = test_run(argc, argv, scenarios, LENGTH(scenarios));
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        status |= !was_open[descriptor] &&
                  (listens(descriptor, SOCK_STREAM) || listens(descriptor, SOCK_DGRAM));
    return status;
}
