/* A container that forbids process_vm_readv and process_vm_writev: messages take over. */
#include "support/scenario.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool forbid_copies(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog program = {LENGTH(rules), rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

/* The large ring shows that the shared-memory BTL's put and get, which copy too, are not used. */
static void messages_take_over(enum flavour flavour)
{
    char byte = 0;
    struct iovec self = {&byte, 1};
    check_equal(process_vm_readv(getpid(), &self, 1, &self, 1, 0), -1);

    struct window *w = window_make(flavour, 2 * MIB);
    check_ring(w, 8, 1);
    check_ring(w, w->size, 2);
    bool mapped = flavour == FLAVOUR_ALLOCATE || flavour == FLAVOUR_SHARED;
    check_equal(window_counted(w, mapped ? ROUTE_MAPPED : ROUTE_MESSAGE), 4);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(messages_take_over, ON_ALL)};
    if (!forbid_copies()) {
        perror("cannot install the seccomp filter");
        return EXIT_FAILURE;
    }
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
