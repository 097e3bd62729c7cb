/* The simulated device keeps its bytes, and nothing but its own copy reaches them. */
#include "memory.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIZE = 5000
};

static char bytes[SIZE + 1];

static void load(char *memory)
{
    bytes[0] = *(volatile char *)memory;
}

static void store(char *memory)
{
    *(volatile char *)(memory + SIZE - 1) = 1;
}

static void copy_too_much(char *memory)
{
    memory_copy(bytes, memory, SIZE + 1);
}

/* The signal that ends a child process which does this, or 0. */
static int signal_from(void (*action)(char *memory), char *memory)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        signal(SIGABRT, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        action(memory);
        _exit(0);
    }
    require(child > 0 && waitpid(child, &status, 0) == child, "there is no child process");
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static int error_of(ssize_t result)
{
    return result < 0 ? errno : 0;
}

/* Host memory goes through the same trials, to show that they can succeed. */
static void try_to_reach(bool on_device)
{
    test_case("memory on the %s", on_device ? "device" : "host");
    fill_pattern(bytes, SIZE, 1);
    char *memory = memory_make(on_device, bytes, SIZE);
    check_equal(signal_from(load, memory), on_device ? SIGSEGV : 0);
    check_equal(signal_from(store, memory), on_device ? SIGSEGV : 0);
    if (on_device)
        check_equal(signal_from(copy_too_much, memory), SIGABRT);

    int sockets[2], want = on_device ? EFAULT : 0;
    struct iovec here = {bytes, SIZE}, there = {memory, SIZE};
    check_equal(error_of(process_vm_readv(getpid(), &here, 1, &there, 1, 0)), want);
    check_equal(error_of(process_vm_writev(getpid(), &here, 1, &there, 1, 0)), want);
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "there is no socket pair");
    check_equal(error_of(write(sockets[0], memory, SIZE)), want);
    close(sockets[0]);
    close(sockets[1]);

    check_memory(memory, bytes, SIZE);
    memory_free(memory);
}

int main(int argc, char **argv)
{
    test_start(&argc, &argv);
    try_to_reach(false);
    try_to_reach(true);
    return test_finish();
}
