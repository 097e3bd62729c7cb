/* Keeps the registration caches true where UCX has taken over the memory hooks: Open MPI's own, and
 * libfabric's, which Open MPI feeds.
 *
 * Open MPI and UCX both patch munmap, brk and madvise, and the later patch wins. That can be UCX's
 * under any PML, since UCX may be loaded without being used. A cache then
 * keeps the registration of freed memory, and a transfer from a new buffer at the same address
 * moves the old pages. */
#ifndef RX_NET_UCX_HOOKS_H
#define RX_NET_UCX_HOOKS_H

/* Passes UCX's reports of unmapped memory to Open MPI from now on, if UCX is loaded. It is for
 * the start of each network that registers memory. */
void rx_ucx_hooks_follow(void);

#endif
