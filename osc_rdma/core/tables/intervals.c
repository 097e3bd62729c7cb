/* A treap, whose weights are hashes of the addresses of its nodes. */
#include "core/tables/intervals.h"

static uint64_t weight(const rx_interval *node)
{
    uint64_t mixed = rx_address(node) * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static int compare(const rx_interval *a, const rx_interval *b)
{
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    if (a->high != b->high)
        return a->high < b->high ? -1 : 1;
    return (a->tag > b->tag) - (a->tag < b->tag);
}

static rx_interval *refresh(rx_interval *node)
{
    node->highest = node->high;
    for (int side = 0; side < 2; side++) {
        if (node->children[side])
            node->highest = rx_max(node->highest, node->children[side]->highest);
    }
    return node;
}

/* All of `before` come before all of `after`. */
static rx_interval *join(rx_interval *before, rx_interval *after)
{
    if (!before || !after)
        return before ? before : after;
    if (weight(before) > weight(after)) {
        before->children[1] = join(before->children[1], after);
        return refresh(before);
    }
    after->children[0] = join(before, after->children[0]);
    return refresh(after);
}

/* Parts a tree at a key, and returns the node that has it. */
static rx_interval *split(rx_interval *node, const rx_interval *key, rx_interval *parts[2])
{
    int order = node ? compare(node, key) : 0;
    if (!order) {
        parts[0] = node ? node->children[0] : NULL;
        parts[1] = node ? node->children[1] : NULL;
        return node;
    }
    int own = order > 0, towards = !own;
    rx_interval *equal = split(node->children[towards], key, parts);
    node->children[towards] = parts[own];
    parts[own] = refresh(node);
    return equal;
}

rx_interval *rx_intervals_add(rx_interval **root, rx_interval *added)
{
    int order;
    while (*root && weight(*root) > weight(added) && (order = compare(*root, added))) {
        (*root)->highest = rx_max((*root)->highest, added->high);
        root = &(*root)->children[order < 0];
    }
    rx_interval *parts[2], *replaced = split(*root, added, parts);
    added->children[0] = added->children[1] = NULL;
    *root = join(join(parts[0], refresh(added)), parts[1]);
    return replaced;
}

void rx_intervals_remove(rx_interval **root, const rx_interval *removed)
{
    rx_interval *node = *root;
    if (node == removed) {
        *root = join(node->children[0], node->children[1]);
        return;
    }
    rx_intervals_remove(&node->children[compare(node, removed) < 0], removed);
    if (node->highest == removed->high)
        refresh(node);
}

static rx_interval *collect(rx_interval *node, uint64_t low, uint64_t high, rx_interval *found)
{
    for (; node && node->highest > low; node = node->children[0]) {
        if (node->low >= high)
            continue;
        found = collect(node->children[1], low, high, found);
        if (node->high > low) {
            node->next_found = found;
            found = node;
        }
    }
    return found;
}

rx_interval *rx_intervals_meeting(rx_interval *root, uint64_t low, uint64_t high)
{
    return collect(root, low, high, NULL);
}
