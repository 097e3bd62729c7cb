/* Freedom from starvation in the lock word of osc_rdma/core/threads/lockword.c. One rank asks once, as a writer
 * or with READS as a reader, and looks at the word whenever it likes. Two others take the lock for
 * ever, and never miss their turn. Time is left open, but for this: at the top level, the patience is longer than any rank holds
 * the lock or stays away. lock.pml has the tickets' numbers, and the deadlocks that patience breaks.
 *
 * Checked: exclusion, and that under weak fairness the one gets the lock.
 *
 * Planted faults: 1, the level of joining does not grow. 2, that of absence does not. 3, any waiter
 * that is served clears the level of absence. 4, nobody closes an open word. 5, a reader that could
 * join never takes a ticket. */
#ifndef FAULT
#define FAULT 0
#endif
#define TOP 1
#define ONE 0
#define DEAD 3 /* a ticket that its owner has left behind */

byte line[6], waiters, sharers, joining, absence;
bool writer, open, has_ticket[4];

#define queued has_ticket[_pid]
#define admits (!writer && (!sharers || reads))
#define our_turn (queued -> line[0] == _pid : waiters == 0)
#define must_take (admits && (our_turn || (sharers && open)))
#define can_join (admits && sharers && !must_take)
#define can_pass (admits && !sharers && !must_take)
#define must_close (!admits && queued && open && FAULT != 4)

/* Dead tickets in a row are passed over as one, which keeps the line short. */
inline drop(index) {
    has_ticket[line[index]] = false;
    waiters--;
    for (i : index .. 4) { line[i] = line[i + 1] }
    i = 0;
    if :: !waiters -> joining = 0; absence = 0; open = false :: else fi
}

inline take() {
    if :: !sharers -> joining = 0; open = false :: else fi;
    if :: absences >= absence || FAULT == 3 -> absence = 0 :: else fi;
    do :: queued && line[place] != _pid -> place++ :: else -> break od;
    if
    :: !queued
    :: queued && (!place || place == waiters - 1 || line[place - 1] == DEAD || line[place + 1] == DEAD) ->
        drop(place)
    :: else -> line[place] = DEAD; queued = false
    fi;
    assert(!writer && (reads || !sharers));
    if :: reads -> sharers++ :: else -> writer = true fi;
    holds = true; asked = false; waited = false; place = 0; absences = 0
}

/* `waited` stands for having seen the queue move. */
inline look() {
    if :: asked && !queued && FAULT != 2 -> absences = TOP :: else fi;
    if
    :: must_take -> take()
    :: can_join && joining < TOP -> open = true; take()
    :: can_pass && (line[0] == ONE && absence < TOP || line[0] == DEAD) -> drop(place)
    :: must_close -> open = false; joining = (FAULT == 1 -> 0 : TOP)
    :: !must_take && !must_close && !(can_pass && line[0] == DEAD) ->
        if
        :: !queued && (!can_join || waited) -> line[waiters] = _pid; waiters++; queued = true; asked = true
        :: else -> waited = FAULT != 5
        fi;
        if :: queued && absences > absence -> absence = absences :: else fi
    fi
}

active proctype one() {
#ifdef READS
    bool reads = true;
#else
    bool reads = false;
#endif
    bool holds, asked, waited;
    byte i, place, absences;
accept:
    atomic { look() }
    if :: !holds -> goto accept :: else fi
}

active [2] proctype other() {
    bool reads, holds, asked, waited;
    byte i, place, absences;
    do
    :: atomic { !holds -> look() }
    :: atomic { holds ->
           if :: reads -> sharers-- :: else -> writer = false fi;
           holds = false;
           if :: reads = true :: reads = false fi }
    od
}
