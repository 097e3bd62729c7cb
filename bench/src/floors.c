/* What the machine takes for the same work with no MPI in the way. */
#include "bench.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void insist(bool well, const char *what)
{
    if (well)
        return;
    fprintf(stderr, "rmabench: cannot %s: %s\n", what, strerror(errno));
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

static int listen_on_own_name(struct sockaddr_in *address)
{
    char name[256] = "";
    struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, *found = NULL;
    insist(!gethostname(name, sizeof name - 1) && !getaddrinfo(name, NULL, &wanted, &found),
           "find this host's address");
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t length = sizeof *address;
    insist(listener >= 0 && !bind(listener, found->ai_addr, found->ai_addrlen) &&
               !listen(listener, 1) && !getsockname(listener, (struct sockaddr *)address, &length),
           "listen");
    freeaddrinfo(found);
    return listener;
}

int socket_connect_pair(const struct trial *trial)
{
    struct sockaddr_in address = {0};
    int listener = trial_is_origin(trial) ? -1 : listen_on_own_name(&address), on = 1;
    MPI_Bcast(&address, sizeof address, MPI_BYTE, trial->origins, MPI_COMM_WORLD);
    int link = listener < 0 ? socket(AF_INET, SOCK_STREAM, 0) : accept(listener, NULL, NULL);
    insist(link >= 0 &&
               (listener >= 0 || !connect(link, (struct sockaddr *)&address, sizeof address)) &&
               !setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on),
           "connect");
    if (listener >= 0)
        close(listener);
    return link;
}

void socket_poll_for(int link, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got = recv(link, (char *)data + done, bytes - done, MSG_DONTWAIT);
        insist(got > 0 || (got < 0 && errno == EAGAIN), "receive");
        done += got > 0 ? (size_t)got : 0;
    }
}

void socket_send(int link, const void *data, size_t bytes, int flags)
{
    insist(send(link, data, bytes, flags) == (ssize_t)bytes, "send");
}

/* The bytes go one way and one comes back, as in a put and its flush. */
void socket_round_trip(struct trial *trial, long iterations)
{
    static int link = -1;
    if (link < 0)
        link = socket_connect_pair(trial);
    char answer = 0;
    for (long i = 0; i < iterations; i++) {
        if (trial_is_origin(trial)) {
            socket_send(link, trial->buffer, trial->layout.bytes, 0);
            socket_poll_for(link, &answer, 1);
        } else {
            socket_poll_for(link, trial->window.memory, trial->layout.bytes);
            socket_send(link, &answer, 1, 0);
        }
    }
}

/* The target copies once, for the check, and leaves the memory bus to the origin. */
void plain_copy(struct trial *trial, long iterations)
{
    for (long i = 0; i < (trial_is_origin(trial) ? iterations : 1); i++) {
        memcpy(trial->window.memory, trial->buffer, trial->layout.bytes);
        __asm__ volatile("" : : : "memory");
    }
}
