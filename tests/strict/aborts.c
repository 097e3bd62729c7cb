/* btl/strict aborts on each misuse, and says which. Every misuse runs in a child process.
 *
 * Needs registration, flush, alignments of 8, limits of 64, thresholds of 8, and no swap or 32-bit
 * atomics. */
#include "direct.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t here[32], there[32];
static _Alignas(8) unsigned char copy[MCA_BTL_REG_HANDLE_MAX_SIZE];
static struct transfer t;
static struct completion c;

static void nothing(void)
{
    FINISH(post_put, &t);
    FINISH(post_get, &t);
    FINISH(post_fetch, &t, MCA_BTL_ATOMIC_ADD, 1);
    btl->btl_flush(btl, NULL);
    btl->btl_deregister_mem(btl, t.local_handle);
    btl->btl_deregister_mem(btl, t.remote_handle);
    btl->btl_finalize(btl);
}

static void put_past_the_end(void)
{
    t.remote_handle = registered(there, t.size - 1);
    post_put(&t, &c);
}

static void get_before_the_start(void)
{
    t.remote -= 8;
    post_get(&t, &c);
}

static void get_outside_local_registration(void)
{
    t.local = &here[31];
    post_get(&t, &c);
}

static void put_to_read_only_registration(void)
{
    t.remote_handle =
        btl->btl_register_mem(btl, t.endpoint, there, sizeof there, MCA_BTL_REG_FLAG_REMOTE_READ);
    post_put(&t, &c);
}

static void stale_remote_handle(void)
{
    memcpy(copy, t.remote_handle, btl->btl_registration_handle_size);
    btl->btl_deregister_mem(btl, t.remote_handle);
    for (int i = 0; i < 1000; i++) /* enough for its slot to be used again */
        btl->btl_deregister_mem(btl, registered(there, sizeof there));
    registered(there, sizeof there);
    t.remote_handle = (handle_t *)copy;
    post_put(&t, &c);
}

static void truncated_remote_handle(void)
{
    memcpy(copy, t.remote_handle, btl->btl_registration_handle_size - 1);
    t.remote_handle = (handle_t *)copy;
    post_put(&t, &c);
}

static void stale_local_handle(void)
{
    btl->btl_deregister_mem(btl, t.local_handle);
    post_put(&t, &c);
}

static void copied_local_handle(void)
{
    t.local_handle = memcpy(copy, t.local_handle, btl->btl_registration_handle_size);
    post_put(&t, &c);
}

static void released_in_flight(void)
{
    for (int i = 0; i < 100; i++)
        post_get(&t, &c);
    btl->btl_deregister_mem(btl, t.local_handle);
    btl->btl_flush(btl, NULL);
}

static void released_before_flush(void)
{
    for (int i = 0; i < 20; i++)
        FINISH(post_put, &t);
    btl->btl_deregister_mem(btl, t.remote_handle);
    btl->btl_flush(btl, NULL);
}

static void unmapped_while_registered(void)
{
    t.local = mmap(NULL, t.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    t.local_handle = registered(t.local, t.size);
    munmap(t.local, t.size);
    FINISH(post_get, &t);
}

static void no_remote_handle(void)
{
    t.remote_handle = NULL;
    post_get(&t, &c);
}

static void no_local_handle(void)
{
    t.local_handle = NULL;
    post_put(&t, &c);
}

static void no_handle_for_result(void)
{
    t.local_handle = NULL;
    post_cswap(&t, 0, 1, &c);
}

static void null_endpoint(void)
{
    t.endpoint = NULL;
    post_fetch(&t, MCA_BTL_ATOMIC_ADD, 1, &c);
}

static void foreign_endpoint(void)
{
    t.endpoint = (endpoint_t *)here;
    post_put(&t, &c);
}

static void released_twice(void)
{
    btl->btl_deregister_mem(btl, t.local_handle);
    registered(here, sizeof here);
    btl->btl_deregister_mem(btl, t.local_handle);
}

static void leaked(void)
{
    btl->btl_deregister_mem(btl, t.local_handle);
    btl->btl_finalize(btl);
}

static void never_completed(void)
{
    for (int i = 0; i < 100; i++)
        post_get(&t, &c);
    btl->btl_finalize(btl);
}

static void over_the_limit(void)
{
    t.size = btl->btl_put_limit + 8;
    post_put(&t, &c);
}

static void unaligned_size(void)
{
    t.size -= 4;
    post_put(&t, &c);
}

static void unaligned_local_address(void)
{
    t.local = (char *)here + 4;
    post_get(&t, &c);
}

static void unaligned_atomic(void)
{
    t.remote += 4;
    post_fetch(&t, MCA_BTL_ATOMIC_ADD, 1, &c);
}

static void withheld_operation(void)
{
    post_fetch(&t, MCA_BTL_ATOMIC_SWAP, 1, &c);
}

static void withheld_width(void)
{
    t.size = 4;
    post_fetch(&t, MCA_BTL_ATOMIC_ADD, 1, &c);
}

static void flush_again(mca_btl_base_module_t *module, endpoint_t *endpoint, void *local,
                        handle_t *handle, void *context, void *data, int status)
{
    (void)local, (void)handle, (void)context, (void)data, (void)status;
    module->btl_flush(module, endpoint);
}

static void flush_in_callback(void)
{
    for (int i = 0; i < 100; i++)
        btl->btl_get(btl, t.endpoint, t.local, t.remote, t.local_handle, t.remote_handle, t.size, 0,
                     MCA_BTL_NO_ORDER, flush_again, NULL, NULL);
}

static void progress_again(mca_btl_base_module_t *module, endpoint_t *endpoint, void *local,
                           handle_t *handle, void *context, void *data, int status)
{
    (void)module, (void)endpoint, (void)local, (void)handle, (void)context, (void)data,
        (void)status;
    progress();
}

static void progress_in_callback(void)
{
    for (int i = 0; i < 100; i++)
        btl->btl_get(btl, t.endpoint, t.local, t.remote, t.local_handle, t.remote_handle, t.size, 0,
                     MCA_BTL_NO_ORDER, progress_again, NULL, NULL);
}

#define MISUSE(function, words)                                                                    \
    {                                                                                              \
#function, function, words                                                                 \
    }

static const struct misuse {
    const char *name;
    void (*run)(void);
    const char *words; /* NULL if it must not abort */
} misuses[] = {
    MISUSE(nothing, NULL),
    MISUSE(put_past_the_end, "remote side is outside its registration"),
    MISUSE(get_before_the_start, "remote side is outside its registration"),
    MISUSE(get_outside_local_registration, "local side is outside its registration"),
    MISUSE(put_to_read_only_registration, "remote side lacks the access right"),
    MISUSE(stale_remote_handle, "remote side has a stale handle"),
    MISUSE(truncated_remote_handle, "handle is damaged"),
    MISUSE(stale_local_handle, "local side has a stale handle"),
    MISUSE(copied_local_handle, "no pointer from btl_register_mem"),
    MISUSE(released_in_flight, "local side has a stale handle"),
    MISUSE(released_before_flush, "remote side has a stale handle"),
    MISUSE(unmapped_while_registered, "memory that is gone"),
    MISUSE(no_remote_handle, "no remote handle"),
    MISUSE(no_local_handle, "no local handle"),
    MISUSE(no_handle_for_result, "no local handle"),
    MISUSE(null_endpoint, "a NULL endpoint"),
    MISUSE(foreign_endpoint, "a foreign endpoint"),
    MISUSE(released_twice, "released twice"),
    MISUSE(leaked, "1 registrations leaked"),
    MISUSE(never_completed, "operations are outstanding"),
    MISUSE(over_the_limit, "over the limit"),
    MISUSE(unaligned_size, "not aligned"),
    MISUSE(unaligned_local_address, "not aligned"),
    MISUSE(unaligned_atomic, "not aligned"),
    MISUSE(withheld_operation, "which is not offered"),
    MISUSE(withheld_width, "which are not offered"),
    MISUSE(flush_in_callback, "flush was called from a completion callback"),
    MISUSE(progress_in_callback, "progress was called from a completion callback"),
};

static _Noreturn void commit(const struct misuse *misuse, int output)
{
    dup2(output, STDERR_FILENO);
    signal(SIGABRT, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    t.local_handle = registered(here, sizeof here);
    t.remote_handle = registered(there, sizeof there);
    misuse->run();
    _exit(0);
}

static void check_misuse(const struct misuse *misuse)
{
    int output = memfd_create("stderr", 0), status = 0;
    pid_t child = fork();
    if (child == 0)
        commit(misuse, output);
    expect(child > 0 && waitpid(child, &status, 0) == child, "%s: no child", misuse->name);
    char text[500] = "";
    expect(pread(output, text, sizeof text - 1, 0) >= 0, "%s: no output", misuse->name);
    close(output);
    bool aborted = WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
    expect(misuse->words ? aborted && strstr(text, misuse->words) : status == 0,
           "%s: status %#x, and it printed \"%s\"", misuse->name, status, text);
}

int main(void)
{
    direct_start();
    t = (struct transfer){endpoint_of(0), here, .remote = (uintptr_t)there, .size = 16};
    for (size_t i = 0; i < sizeof misuses / sizeof misuses[0]; i++)
        check_misuse(&misuses[i]);
    return direct_finish();
}
