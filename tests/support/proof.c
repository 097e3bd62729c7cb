/* Proves that rdmax served a window, by the expected routes and no other. */
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const route_names[ROUTE_COUNT] = {"mapped", "single-copy", "rdma", "message"};

static const char *const counter_names[ROUTE_COUNT] = {
    "osc_rdmax_mapped_ops", "osc_rdmax_single_copy_ops", "osc_rdmax_rdma_ops",
    "osc_rdmax_message_ops"};

static MPI_T_pvar_session session;
static MPI_T_pvar_handle registrations, deregistrations, callback_passes, callback_work,
    thread_polls;
static atomic_int open_windows;

static MPI_T_pvar_handle counter_open(const char *name, const MPI_Win *object)
{
    MPI_T_pvar_handle handle;
    int index, count;
    int code = MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index);
    require(code == MPI_SUCCESS, "there is no counter %s: is rdmax loaded?", name);
    code =
        MPI_T_pvar_handle_alloc(session, index, object ? BINDABLE(*object) : NULL, &handle, &count);
    require(code == MPI_SUCCESS, "counter %s cannot be bound: error %d", name, code);
    require(count == 1, "counter %s has %d values", name, count);
    return handle;
}

static unsigned long long counter_read(MPI_T_pvar_handle handle)
{
    unsigned long long value = 0;
    int code = MPI_T_pvar_read(session, handle, &value);
    require(code == MPI_SUCCESS, "a counter cannot be read: error %d", code);
    return value;
}

unsigned long long window_counted(const struct window *w, enum route route)
{
    return counter_read(w->proof->counters[route]);
}

unsigned long long window_message_round_trips(const struct window *w)
{
    return counter_read(w->proof->message_round_trips);
}

unsigned long long window_offers(const struct window *w)
{
    return counter_read(w->proof->offers);
}

unsigned long long window_offers_taken_back(const struct window *w)
{
    return counter_read(w->proof->offers_taken_back);
}

unsigned long long window_doorbell_rings(const struct window *w)
{
    return counter_read(w->proof->rings);
}

unsigned long long count_registrations(void)
{
    return counter_read(registrations);
}

unsigned long long count_deregistrations(void)
{
    return counter_read(deregistrations);
}

long live_registrations(void)
{
    return (long)(count_registrations() - count_deregistrations());
}

unsigned long long count_callback_passes(void)
{
    return counter_read(callback_passes);
}

unsigned long long count_callback_work(void)
{
    return counter_read(callback_work);
}

unsigned long long count_thread_polls(void)
{
    return counter_read(thread_polls);
}

void proof_start(int thread_level)
{
    int provided;
    require(MPI_T_init_thread(thread_level, &provided) == MPI_SUCCESS, "MPI_T does not start");
    MPI_T_pvar_session_create(&session);
    registrations = counter_open("osc_rdmax_registrations", NULL);
    deregistrations = counter_open("osc_rdmax_deregistrations", NULL);
    callback_passes = counter_open("osc_rdmax_callback_passes", NULL);
    callback_work = counter_open("osc_rdmax_callback_work", NULL);
    thread_polls = counter_open("osc_rdmax_thread_polls", NULL);
}

void proof_finish(void)
{
    if (open_windows == 0)
        check_equal(live_registrations(), 0);
    MPI_T_pvar_handle_free(session, &registrations);
    MPI_T_pvar_handle_free(session, &deregistrations);
    MPI_T_pvar_handle_free(session, &callback_passes);
    MPI_T_pvar_handle_free(session, &callback_work);
    MPI_T_pvar_handle_free(session, &thread_polls);
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
}

static const char *expectation(const char *variable)
{
    const char *value = getenv(variable);
    require(value, "%s is not set: start the test with tools/launch", variable);
    return value;
}

static enum route route_in(const char *variable)
{
    const char *name = expectation(variable);
    for (enum route route = 0; route < ROUTE_COUNT; route++)
        if (strcmp(name, route_names[route]) == 0)
            return route;
    test_die(__FILE__, __LINE__, "%s is \"%s\", which is no route", variable, name);
}

static enum route expected_route(const struct window *w, int target)
{
    bool allocated = w->flavour == FLAVOUR_ALLOCATE || w->flavour == FLAVOUR_SHARED;
    if (target == w->rank)
        return getenv("RDMAX_EXPECT_SELF") ? route_in("RDMAX_EXPECT_SELF") : ROUTE_MAPPED;
    if (!window_is_near(w, target) || w->spec.expect_apart)
        return route_in("RDMAX_EXPECT_FAR");
    if ((allocated && !w->spec.expect_private) || w->spec.expect_shareable)
        return route_in("RDMAX_EXPECT_NEAR_ALLOCATED");
    return route_in("RDMAX_EXPECT_NEAR_CREATED");
}

/* A BTL that serves created windows on one node was named, so every window selects it. One that
 * is chosen automatically is selected only by the windows that need it. */
static const char *expected_btl(const bool used[ROUTE_COUNT])
{
    bool named = route_in("RDMAX_EXPECT_NEAR_CREATED") == ROUTE_RDMA;
    return named || used[ROUTE_RDMA] ? expectation("RDMAX_EXPECT_BTL") : "none";
}

static bool says_route(const struct window *w, enum route route)
{
    char routes[MPI_MAX_INFO_VAL + 1] = "";
    read_info(w->win, "rdmax_routes", routes);
    return strstr(routes, route_names[route]);
}

void proof_open(struct window *w)
{
    bool used[ROUTE_COUNT] = {false};
    w->spec.expect_apart |= w->spec.may_be_apart && says_route(w, route_in("RDMAX_EXPECT_FAR"));
    open_windows++;
    for (int target = 0; target < w->ranks; target++) {
        w->peers[target].route = expected_route(w, target);
        used[w->peers[target].route] = true;
    }
    char routes[64] = "";
    size_t length = 0;
    for (enum route route = 0; route < ROUTE_COUNT; route++)
        if (used[route])
            length += (size_t)snprintf(routes + length, sizeof routes - length, "%s%s",
                                       length ? "," : "", route_names[route]);

    require(check_info(w->win, "osc_component", "rdmax"), "another component has the window");
    check_info(w->win, "rdmax_routes", routes);
    check_info(w->win, "rdmax_btl", expected_btl(used));
    for (enum route route = 0; route < ROUTE_COUNT; route++)
        w->proof->counters[route] = counter_open(counter_names[route], &w->win);
    w->proof->offers = counter_open("osc_rdmax_offers", &w->win);
    w->proof->offers_taken_back = counter_open("osc_rdmax_offers_taken_back", &w->win);
    w->proof->rings = counter_open("osc_rdmax_doorbell_rings", &w->win);
    w->proof->message_round_trips = counter_open("osc_rdmax_message_round_trips", &w->win);
}

void proof_close(struct window *w)
{
    open_windows--;
    MPI_T_pvar_handle_free(session, &w->proof->offers);
    MPI_T_pvar_handle_free(session, &w->proof->offers_taken_back);
    MPI_T_pvar_handle_free(session, &w->proof->rings);
    MPI_T_pvar_handle_free(session, &w->proof->message_round_trips);
    for (enum route route = 0; route < ROUTE_COUNT; route++) {
        unsigned long long counted = window_counted(w, route);
        unsigned long long least = w->proof->at_least[route], most = w->proof->at_most[route];
        if (w->spec.threaded && least > 1)
            least = 1;
        check(least <= counted && counted <= most,
              "%llu operations went by the %s route, not between %llu and %llu", counted,
              route_names[route], least, most);
        MPI_T_pvar_handle_free(session, &w->proof->counters[route]);
    }
}
