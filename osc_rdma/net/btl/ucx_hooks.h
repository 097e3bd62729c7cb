/* Keeps Open MPI's registration cache true where UCX has taken over the memory hooks.
 *
 * Open MPI and UCX both patch munmap, brk and madvise, and the later patch wins. Under btl/uct that
 * can be UCX's. The cache then keeps the registration of freed memory, and a transfer from a new
 * buffer at the same address moves the old pages. */
#ifndef RX_NET_BTL_UCX_HOOKS_H
#define RX_NET_BTL_UCX_HOOKS_H

/* Passes UCX's reports of unmapped memory to Open MPI from now on. One thread at a time. */
void rx_ucx_hooks_follow(void);

#endif
