#include "net/tcp/sockets.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    EVENTS_AT_ONCE = 32
};

static int set = -1;

int rx_sockets_start(void)
{
    return set = epoll_create1(EPOLL_CLOEXEC);
}

void rx_sockets_stop(void)
{
    if (set >= 0)
        close(set);
    set = -1;
}

/* The kernel hands out the lowest free descriptor, so its number shows how many are in use. */
bool rx_sockets_can_spare(int descriptor)
{
    struct rlimit limit;
    if (!getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)descriptor < limit.rlim_cur / 2)
        return true;
    errno = EMFILE;
    return false;
}

bool rx_socket_open(rx_socket *self, int descriptor, uint32_t events, rx_socket_handler *on_event)
{
    self->descriptor = descriptor;
    self->on_event = on_event;
    if (!epoll_ctl(set, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){events, {self}}))
        return true;
    self->on_event = NULL;
    close(descriptor);
    return false;
}

void rx_socket_await(rx_socket *self, uint32_t events, rx_socket_handler *on_event)
{
    self->on_event = on_event;
    epoll_ctl(set, EPOLL_CTL_MOD, self->descriptor, &(struct epoll_event){events, {self}});
}

int rx_socket_detach(rx_socket *self)
{
    self->on_event = NULL;
    epoll_ctl(set, EPOLL_CTL_DEL, self->descriptor, NULL);
    return self->descriptor;
}

/* A forked child has the socket too, so closing it without a shutdown would not end the
 * connection. */
void rx_socket_close(rx_socket *self)
{
    if (!self->on_event)
        return;
    int descriptor = rx_socket_detach(self);
    shutdown(descriptor, SHUT_RDWR);
    close(descriptor);
}

int rx_sockets_serve(void)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(set, events, EVENTS_AT_ONCE, 0), served = 0;
    for (int i = 0; i < count; i++) {
        rx_socket *socket = events[i].data.ptr;
        rx_socket_handler *on_event = socket->on_event;
        served += on_event && on_event(socket, events[i].events);
    }
    return served;
}
