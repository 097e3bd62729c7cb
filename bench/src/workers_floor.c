#include "workers.h"

#include <pthread.h>
#include <sys/socket.h>

enum verb {
    FETCH_AND_ADD,
    ADD,
    GET,
    STOP
};

struct request {
    int verb, offset, words;
};

static struct {
    int out, in; /* a connection for each direction */
    pthread_t server;
    struct {
        int64_t *result;
        int words;
    } gets[MOST_GETS];
    int get_count;
} self = {.out = -1};

static size_t bytes_of(int words)
{
    return (size_t)words * sizeof(int64_t);
}

static void *serve(void *argument)
{
    int64_t *memory = argument, terms[BLOCK_WORDS], answer = 0;
    struct request asked;
    while (recv(self.in, &asked, sizeof asked, MSG_WAITALL) > 0 && asked.verb != STOP) {
        int64_t *place = memory + asked.offset;
        if (asked.verb == FETCH_AND_ADD)
            answer = __atomic_fetch_add(place, 1, __ATOMIC_SEQ_CST);
        if (asked.verb == ADD && recv(self.in, terms, bytes_of(asked.words), MSG_WAITALL) > 0) {
            for (int i = 0; i < asked.words; i++)
                place[i] += terms[i];
        }
        socket_send(self.in, asked.verb == GET ? place : &answer,
                    bytes_of(asked.verb == GET ? asked.words : 1), 0);
    }
    return NULL;
}

static void open_sockets(struct trial *t)
{
    if (self.out < 0) {
        int links[] = {socket_connect_pair(t), socket_connect_pair(t)};
        self.out = links[t->rank];
        self.in = links[!t->rank];
    }
    insist(!pthread_create(&self.server, NULL, serve, t->window.memory), "start a thread");
}

static void ask(struct request request)
{
    socket_send(self.out, &request, sizeof request, request.verb == ADD ? MSG_MORE : 0);
}

static void close_sockets(struct trial *t)
{
    (void)t;
    ask((struct request){STOP, 0, 0});
    pthread_join(self.server, NULL);
}

static int64_t await_word(void)
{
    int64_t word;
    socket_poll_for(self.out, &word, sizeof word);
    return word;
}

static int64_t fetch_and_add(struct trial *t, int rank, int offset)
{
    if (rank == t->rank)
        return __atomic_fetch_add((int64_t *)t->window.memory + offset, 1, __ATOMIC_SEQ_CST);
    ask((struct request){FETCH_AND_ADD, offset, 1});
    return await_word();
}

static void add(struct trial *t, const int64_t *terms, int offset, int words)
{
    (void)t;
    ask((struct request){ADD, offset, words});
    socket_send(self.out, terms, bytes_of(words), 0);
    await_word();
}

static void begin_get(struct trial *t, int64_t *result, int offset, int words)
{
    (void)t;
    self.gets[self.get_count].result = result;
    self.gets[self.get_count++].words = words;
    ask((struct request){GET, offset, words});
}

static void end_gets(struct trial *t)
{
    (void)t;
    for (int i = 0; i < self.get_count; i++)
        socket_poll_for(self.out, self.gets[i].result, bytes_of(self.gets[i].words));
    self.get_count = 0;
}

const struct access by_socket = {open_sockets, close_sockets, fetch_and_add,
                                 add,          begin_get,     end_gets};
