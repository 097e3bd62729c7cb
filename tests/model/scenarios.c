/* The ways in which a round may use one area of a window, each with a defined outcome. */
#include "model.h"

enum {
    MAX_RACERS = 12 /* keeps floating-point products exact */
};

static struct area *current(const struct planner *p)
{
    return &p->round->areas[p->round->area_count - 1];
}

static int draw_rank(struct planner *p)
{
    return (int)below(&p->random, (size_t)p->program->ranks);
}

static int draw_origin(struct planner *p)
{
    int origin = draw_rank(p);
    return origin == current(p)->target ? draw_rank(p) : origin;
}

static size_t draw_pitch(struct planner *p, const struct basic *basic)
{
    return basic->extent + (chance(&p->random, 6) ? 1 + below(&p->random, 3) : 0);
}

/* Between chained fences the owner cannot store, so any bits must do as a value. */
static void open_area(struct planner *p, int target, bool accumulates)
{
    struct round *round = p->round;
    bool blind = round->epoch == FENCE && (round->starts_open || round->ends_open);
    const struct basic *basic = basic_draw(&p->random, blind, accumulates);
    bool preset = !blind && (!basic_is_integer(basic) || chance(&p->random, 25));
    round->areas = grow(round->areas, round->area_count++, sizeof *round->areas);
    struct area *area = current(p);
    *area = (struct area){.target = target, .basic = basic, .pitch = draw_pitch(p, basic)};
    area->preset = preset ? draw(&p->random) | 1 : 0;
    area->exclusive = round->epoch == LOCK_EACH && chance(&p->random, 50);
    if (accumulates && p->program->single_intrinsic)
        area->pitch = basic->extent;
}

/* Areas often abut, so that a write that is too wide lands in another origin's data. */
static void close_area(struct planner *p)
{
    struct area *area = current(p);
    size_t unit = (size_t)p->program->units[area->target];
    size_t alignment = chance(&p->random, 70) ? area->basic->extent : 1;
    size_t start = p->used[area->target];
    start += chance(&p->random, 40) ? below(&p->random, 70) : 0;
    while (start % unit != 0 || start % alignment != 0)
        start++;
    area->start = start;
    p->used[area->target] = start + area->size;
}

/* Thresholds lie near powers of two, or a header's length below them. */
static size_t draw_count(struct planner *p, size_t uses)
{
    struct random *r = &p->random;
    size_t size = basic_size(current(p)->basic);
    if (chance(r, 35))
        return skewed(r, 24);
    size_t bytes = (size_t)8 << below(r, 18);
    while (bytes > 64 && bytes * uses > p->budget)
        bytes = (size_t)8 << below(r, 18);
    p->budget -= bytes * uses < p->budget ? bytes * uses : p->budget;
    if (bytes > 200 && chance(r, 45))
        return (bytes - below(r, 201)) / size + 1;
    size_t count = bytes / size + below(r, 5);
    return count > 2 ? count - 2 : 1;
}

static bool is_single(const struct planner *p, enum call call)
{
    bool accumulates = call == ACCUMULATE || call == GET_ACCUMULATE;
    return call == FETCH_AND_OP || call == COMPARE_AND_SWAP ||
           (accumulates && p->program->single_intrinsic);
}

static struct layout draw_layout(struct planner *p, const struct op *op, bool is_target)
{
    const struct area *area = current(p);
    struct layout layout = {.basic = area->basic, .count = op->count, .pitch = area->basic->extent};
    if (is_single(p, op->call) || op->call == INCREMENT)
        return layout;
    layout.pitch = is_target ? area->pitch : draw_pitch(p, area->basic);
    if (op->count > 0 && chance(&p->random, 45))
        layout.seed = draw(&p->random) | 1;
    return layout;
}

static enum follow draw_follow(struct planner *p, bool request)
{
    if (!round_is_passive(p->round))
        return NOTHING;
    if (request && chance(&p->random, 50))
        return WAIT;
    return chance(&p->random, 70) ? NOTHING : FLUSH_LOCAL + below(&p->random, 4);
}

/* The caller may adjust the operation before it is added. */
static struct op draw_op(struct planner *p, int origin, enum call call, size_t count)
{
    struct op op = {.call = call, .origin = origin, .area = p->round->area_count - 1};
    op.count = is_single(p, call) ? 1 : count;
    op.reduction = call == GET ? NO_OP : REPLACE;
    op.request = call <= GET_ACCUMULATE && round_is_passive(p->round) && chance(&p->random, 30);
    op.follow = draw_follow(p, op.request);
    op.compare_misses = chance(&p->random, 30);
    op.turn = draw(&p->random) >> 8;
    op.values = draw(&p->random);
    op.style = draw(&p->random);
    op.source = draw_layout(p, &op, false);
    op.result = draw_layout(p, &op, false);
    op.target = draw_layout(p, &op, true);
    return op;
}

static void add(struct planner *p, struct op op)
{
    struct round *round = p->round;
    layout_map(&op.target);
    size_t end = op.into_area + (size_t)(op.target.high - op.target.low);
    if (end > current(p)->size)
        current(p)->size = end;
    round->ops = grow(round->ops, round->op_count, sizeof *round->ops);
    round->ops[round->op_count++] = op;
}

/* An offset on the area's grid of elements that a displacement can express. */
static size_t draw_offset(struct planner *p, size_t count)
{
    size_t unit = (size_t)p->program->units[current(p)->target];
    size_t elements = chance(&p->random, 50) ? 0 : below(&p->random, count < 64 ? count : 64);
    return elements / unit * unit * current(p)->pitch;
}

static enum call draw_accumulating_call(struct planner *p, bool may_swap)
{
    const struct area *area = current(p);
    if (area->pitch != area->basic->extent)
        return chance(&p->random, 50) ? ACCUMULATE : GET_ACCUMULATE;
    may_swap = may_swap && basic_can_swap(area->basic);
    return ACCUMULATE + below(&p->random, may_swap ? 4 : 3);
}

static enum reduction draw_any_reduction(struct planner *p, enum call call)
{
    if (call == COMPARE_AND_SWAP || chance(&p->random, 20))
        return REPLACE;
    if (call != ACCUMULATE && chance(&p->random, 15))
        return NO_OP;
    return reduction_draw(&p->random, current(p)->basic);
}

/* The receiving side may describe more than arrives. */
static void one_transfer(struct planner *p)
{
    open_area(p, draw_rank(p), false);
    int origin = draw_origin(p);
    size_t count = chance(&p->random, 3) ? 0 : draw_count(p, 1);
    struct op op = draw_op(p, origin, chance(&p->random, 50) ? PUT : GET, count);
    if (count > 0 && chance(&p->random, 5))
        (op.call == PUT ? &op.target : &op.result)->count += skewed(&p->random, 9);
    add(p, op);
    close_area(p);
}

static void one_accumulate(struct planner *p)
{
    open_area(p, draw_rank(p), true);
    int origin = draw_origin(p);
    enum call call = chance(&p->random, 50) ? ACCUMULATE : GET_ACCUMULATE;
    size_t count = chance(&p->random, 3) ? 0 : draw_count(p, 1);
    struct op op = draw_op(p, origin, call, count);
    op.reduction = draw_any_reduction(p, call);
    add(p, op);
    close_area(p);
}

/* One origin's accumulates apply in order. In a passive epoch, flushes order puts and gets too. */
static void sequence(struct planner *p)
{
    open_area(p, draw_rank(p), true);
    int origin = draw_origin(p);
    size_t length = 2 + below(&p->random, 5), count = draw_count(p, length);
    uint64_t turn = draw(&p->random) >> 9;
    for (size_t i = 0; i < length; i++) {
        bool moves = round_is_passive(p->round) && chance(&p->random, 30);
        enum call call = moves ? PUT + below(&p->random, 2) : draw_accumulating_call(p, true);
        struct op op = draw_op(p, origin, call, chance(&p->random, 30) ? 1 : count);
        op.into_area = draw_offset(p, count);
        op.turn = turn += 1 + (draw(&p->random) >> (chance(&p->random, 50) ? 12 : 63));
        if (moves && i > 0)
            p->round->ops[p->round->op_count - 1].follow = FLUSH + below(&p->random, 2);
        if (moves)
            op.follow = FLUSH;
        else
            op.reduction = draw_any_reduction(p, call);
        add(p, op);
    }
    close_area(p);
}

static size_t draw_racers(struct planner *p)
{
    return 2 + below(&p->random, MAX_RACERS - 1);
}

/* Many origins, one commutative op, and layouts and counts that differ but overlap. */
static void contention(struct planner *p)
{
    open_area(p, draw_rank(p), true);
    current(p)->outcome = UNKNOWN;
    size_t racers = draw_racers(p), count = draw_count(p, racers);
    enum reduction reduction = reduction_draw(&p->random, current(p)->basic);
    for (size_t i = 0; i < racers; i++) {
        int origin = draw_rank(p);
        struct op op = draw_op(p, origin, draw_accumulating_call(p, false), count);
        op.reduction = op.call != ACCUMULATE && chance(&p->random, 10) ? NO_OP : reduction;
        op.into_area = draw_offset(p, count);
        add(p, op);
    }
    close_area(p);
}

/* Many origins make the very same fetching call, as when they draw tickets. */
static void race(struct planner *p)
{
    open_area(p, draw_rank(p), true);
    current(p)->outcome = ANY_ORDER;
    size_t racers = draw_racers(p), count = draw_count(p, racers);
    enum call call = draw_accumulating_call(p, true);
    struct op first = draw_op(p, 0, call == ACCUMULATE ? GET_ACCUMULATE : call, count);
    first.reduction = draw_any_reduction(p, first.call);
    for (size_t i = 0; i < racers; i++) {
        struct op op = draw_op(p, draw_rank(p), first.call, count);
        op.reduction = first.reduction;
        op.values = first.values;
        op.compare_misses = first.compare_misses;
        op.target = first.target;
        add(p, op);
    }
    close_area(p);
}

static void shared_read(struct planner *p)
{
    open_area(p, draw_rank(p), false);
    size_t readers = 2 + below(&p->random, 3), count = draw_count(p, readers);
    for (size_t i = 0; i < readers; i++) {
        struct op op = draw_op(p, draw_rank(p), GET, count);
        op.into_area = draw_offset(p, count);
        add(p, op);
    }
    close_area(p);
}

/* Each origin works in the gaps of the others' types. */
static void stripes(struct planner *p)
{
    open_area(p, draw_rank(p), true);
    size_t lanes = 2 + below(&p->random, 3), block = skewed(&p->random, 20);
    size_t blocks = skewed(&p->random, 2 + 200 / (size_t)options.thin);
    for (size_t lane = 0; lane < lanes; lane++) {
        enum call call = below(&p->random, p->program->single_intrinsic ? 2 : 4);
        struct op op = draw_op(p, draw_rank(p), call, blocks * block);
        if (call >= ACCUMULATE)
            op.reduction = draw_any_reduction(p, call);
        op.target.block = block;
        op.target.stride = lanes * block;
        op.into_area = lane * block * current(p)->pitch;
        add(p, op);
    }
    close_area(p);
}

/* A type description may fill a record or a list of I/O vectors by its pieces, not its bytes. The
 * host can merge two blocks into one strided entry, hence twice 128 too. */
static void many_pieces(struct planner *p)
{
    static const size_t limits[] = {64, 128, 128, 256, 256, 512, 1024};
    open_area(p, draw_rank(p), true);
    size_t pieces = limits[below(&p->random, LENGTH(limits) - (options.thin > 4 ? 2 : 0))];
    pieces = pieces - 2 + below(&p->random, 5);
    size_t count = pieces * skewed(&p->random, 6);
    count += chance(&p->random, 50) ? below(&p->random, pieces) : 0;
    enum call call = below(&p->random, p->program->single_intrinsic ? 2 : 4);
    struct op op = draw_op(p, draw_origin(p), call, count);
    if (call >= ACCUMULATE)
        op.reduction = draw_any_reduction(p, call);
    op.target.pieces = chance(&p->random, 85) ? pieces : 0;
    op.source.pieces = chance(&p->random, 30) ? pieces : 0;
    op.result.pieces = chance(&p->random, 30) ? pieces : 0;
    add(p, op);
    close_area(p);
}

/* Enough small calls in a row, with no flush, to fill batches and queues. */
static void burst(struct planner *p)
{
    int origin = draw_rank(p), target = draw_rank(p);
    size_t calls = skewed(&p->random, 4 + 1200 / (size_t)options.thin);
    size_t most = skewed(&p->random, 32), kinds = 1 + below(&p->random, 3);
    uint64_t turn = draw(&p->random) >> 8;
    for (size_t i = 0; i < calls; i++) {
        open_area(p, target, true);
        current(p)->exclusive = turn & 1;
        size_t kind = (turn + below(&p->random, kinds)) % 3;
        enum call call = kind < ACCUMULATE ? kind : draw_accumulating_call(p, true);
        struct op op = draw_op(p, origin, call, 1 + below(&p->random, most));
        if (call >= ACCUMULATE)
            op.reduction = draw_any_reduction(p, call);
        if (chance(&p->random, 90))
            op.source.seed = op.result.seed = op.target.seed = 0;
        op.follow = NOTHING;
        op.turn = turn + i;
        add(p, op);
        close_area(p);
    }
}

/* Nothing but the exclusive lock keeps these updates apart. */
static void increments(struct planner *p)
{
    open_area(p, draw_rank(p), true);
    struct area *area = current(p);
    area->basic = basic_draw(&p->random, true, true);
    area->pitch = area->basic->extent;
    area->exclusive = true;
    area->outcome = UNKNOWN;
    size_t racers = draw_racers(p), count = draw_count(p, 2 * racers);
    for (size_t i = 0; i < racers; i++) {
        struct op op = draw_op(p, draw_rank(p), INCREMENT, count);
        op.reduction = SUM;
        op.follow = FLUSH;
        add(p, op);
    }
    close_area(p);
}

void scenario_draw(struct planner *p)
{
    static void (*const scenarios[])(struct planner *) = {
        one_transfer,   one_transfer,   one_transfer, one_transfer, one_transfer, one_accumulate,
        one_accumulate, one_accumulate, sequence,     sequence,     sequence,     contention,
        contention,     race,           race,         shared_read,  stripes,      burst,
        many_pieces,    increments,     increments};
    size_t usable = LENGTH(scenarios) - (p->round->epoch == LOCK_EACH ? 0 : 2);
    scenarios[below(&p->random, usable)](p);
}
