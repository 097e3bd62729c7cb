/* The lock word of osc_rdma/core/threads/lockword.c, as ranks on the rdma route see it: each decides on a
 * stale copy, and changes the word by compare-and-swap or by adding a ticket. Time is left open, so
 * a waiter may count as overdue at any moment, unless PROMPT is defined.
 *
 * Checked: exclusion; with PROMPT, that tickets are served in order; and that nobody waits for ever,
 * although one waiter vanishes with its ticket (ABSENT) and one reader waits for another (CHAINED).
 * GLOBAL makes the writers share, as in the global word of a two-level lock. TIMED lets the last
 * one give up.
 *
 * Planted faults: 1, a writer overlooks the readers. 2, nobody is passed over. 3, no reader joins
 * the holders out of turn. 4, a newcomer overlooks the queue. */
#ifndef FAULT
#define FAULT 0
#endif
#ifndef ROUNDS
#define ROUNDS 1
#endif
#define TICKETS 8

mtype = { READER, WRITER, ANY_WRITER };
typedef word { byte next, serving, sharers; bool writer, side }

word lock;
byte readers, writers;
bool second_reader_is_in;

#define place(w, t) ((t + TICKETS - w.serving) % TICKETS)
#define waiters(w) place(w, w.next)
#define same(a, b) (a.next == b.next && a.serving == b.serving && a.sharers == b.sharers && \
                    a.writer == b.writer && a.side == b.side)
#define admits(w) (!w.writer && (!w.sharers || (FAULT == 1 && kind == WRITER) || \
                                 (kind != WRITER && w.side == (kind == ANY_WRITER))))
#define our_turn (queued -> place(seen, ticket) == 0 : (waiters(seen) == 0 || FAULT == 4))
#ifdef PROMPT
#define overdue false
#else
#define overdue (admits(seen) && !our_turn)
#endif
#define may_leave (admits(seen) && seen.sharers)
#define can_return_ticket (queued && (place(seen, ticket) == 0 || place(seen, ticket) == waiters(seen) - 1))

inline copy(to, from) {
    to.next = from.next; to.serving = from.serving; to.sharers = from.sharers;
    to.writer = from.writer; to.side = from.side
}

inline drop_first() {
    if
    :: waiters(lock) == 1 -> lock.next = 0; lock.serving = 0
    :: else -> lock.serving = (lock.serving + 1) % TICKETS
    fi
}

inline drop_own_ticket() {
    if
    :: queued && place(lock, ticket) == 0 -> drop_first()
    :: queued && place(lock, ticket) && place(lock, ticket) == waiters(lock) - 1 ->
        lock.next = (lock.next + TICKETS - 1) % TICKETS
    :: else
    fi
}

inline look() {
    copy(seen, lock);
    queued = queued && place(seen, ticket) < waiters(seen)
}

inline take() {
#ifdef PROMPT
    assert(queued -> place(lock, ticket) == 0 : waiters(lock) == 0);
#endif
    drop_own_ticket();
    lock.side = kind == ANY_WRITER;
    if
    :: kind == WRITER -> lock.writer = true
    :: else -> lock.sharers++
    fi;
    if
    :: kind == READER -> readers++
    :: else -> writers++
    fi;
    assert(!(readers && writers) && (kind != WRITER || writers == 1));
    holds = true
}

/* A `chained` reader keeps the lock until the one that is not chained has had it. */
proctype rank(mtype kind; bool chained, timed) {
    word seen;
    byte ticket, round;
    bool queued, holds, gave_up;
    do
    :: round == ROUNDS -> break
    :: else ->
        do
        :: atomic { holds || gave_up -> break }
        :: atomic { !holds && !gave_up ->
            if
            :: admits(seen) && (our_turn || (overdue && seen.sharers && FAULT != 3)) ->
                if
                :: same(seen, lock) -> take()
                :: else -> look()
                fi
            :: overdue && !seen.sharers && FAULT != 2 ->
                if
                :: same(seen, lock) -> drop_first()
                :: else
                fi;
                look()
            :: timed && !(admits(seen) && our_turn) ->
                if
                :: can_return_ticket && same(seen, lock) -> drop_own_ticket(); gave_up = true
                :: can_return_ticket && !same(seen, lock) -> look()
                :: else -> gave_up = true
                fi
            :: !queued && !may_leave && !(admits(seen) && our_turn) ->
                ticket = lock.next;
                lock.next = (lock.next + 1) % TICKETS;
                queued = true;
                look()
            :: !same(seen, lock) -> look()
            fi }
        od;
        second_reader_is_in = second_reader_is_in || (holds && kind == READER && !chained);
        !chained || second_reader_is_in;
        atomic {
            if
            :: !holds
            :: holds && kind == WRITER -> lock.writer = false; writers--
            :: holds && kind == READER -> lock.sharers--; readers--
            :: holds && kind == ANY_WRITER -> lock.sharers--; writers--
            fi;
            holds = false; gave_up = false; queued = false; ticket = 0; round++;
            seen.next = 0; seen.serving = 0; seen.sharers = 0; seen.writer = false; seen.side = false
        }
    od
}

init {
#ifdef GLOBAL
#define WRITING ANY_WRITER
#else
#define WRITING WRITER
#endif
    atomic {
#ifdef CHAINED
        run rank(READER, true, false);
#else
        run rank(WRITING, false, false);
#endif
        run rank(READER, false, false);
#ifdef TIMED
        run rank(WRITING, false, true)
#else
        run rank(WRITING, false, false)
#endif
    }
#ifdef ABSENT
    lock.next = (lock.next + 1) % TICKETS
#endif
}
