/* Offers, as osc_rdma/route/rdma/offer.h and route/sync/update.h describe them. An origin sends batches
 * of accumulates, and may lose patience at any time. The target may leave MPI between two offers, for
 * good. Another rank accumulates under the update lock meanwhile.
 *
 * Checked: that each batch is carried out once, and in order; that no two updates overlap; and that
 * the origin and the other rank finish whatever the target does.
 *
 * A put to the target may become visible long after the card has acknowledged it, and an answer may
 * stay unsent for good.
 *
 * Planted faults: 1, the target looks at the generation before it claims. 2, the origin trusts a claim that
 * it has read beside the old generation. 3, it offers again before all are answered. 4, a holder of the lock
 * does not wait for the target. 5, the target looks at the lock before it counts itself. 6, the origin
 * does not look in the stash. */
#ifndef FAULT
#define FAULT 0
#endif
#define BATCHES 4
#define CREDITS 2
#define TERMS 2

chan offers = [BATCHES] of { byte, byte, byte }; /* number, generation, batch */
chan answers = [BATCHES] of { byte, bool };      /* number, declined */
chan unsent = [BATCHES] of { byte, bool };       /* the same, in the stash */
byte own_term; /* the origin's; `generation` is what the target sees */
byte generation, claimed, serving, updating, done;
bool locked;

inline update() {
    atomic { updating++; assert(updating == 1) }
    updating--
}

inline carry_out(which) {
    atomic { assert(done == which); done++ }
    update()
}

inline take_lock() {
    atomic { !locked -> locked = true }
    serving == 0 || FAULT == 4
}

active proctype target() {
    byte number, its_term, batch;
    bool enters, declined;
end:
    do
    :: break
    :: atomic { unsent ? number, declined; answers ! number, declined; number = 0; declined = 0 }
    :: offers ? number, its_term, batch;
retry: enters = generation == its_term;
       if
       :: enters && FAULT != 5 ->
           serving++;
           if
           :: locked -> serving--; if :: goto gone :: !locked || generation != its_term -> goto retry fi
           :: else
           fi
       :: enters && FAULT == 5 -> if :: goto gone :: !locked -> serving++ fi
       :: else
       fi;
       claimed = number + 1;
       declined = (FAULT == 1 -> !enters : generation != its_term);
       if :: !declined -> carry_out(batch) :: else fi;
       if :: enters -> serving-- :: else fi;
       atomic { unsent ! number, declined; number = 0; its_term = 0; batch = 0; enters = 0; declined = 0 }
    od;
gone:
}

byte offered, answered, settled, finished, shipped;
bool lapsed, ours[BATCHES];

inline take_answer(from) {
    atomic {
        from ? number, declined;
        assert(number == answered);
        answered++;
        if
        :: declined -> assert(lapsed); ours[number] = true
        :: else -> assert(number == settled && !ours[number]); settled++; finished++
        fi;
        number = 0; declined = 0
    }
}

inline replay() {
    take_lock();
    carry_out(finished);
    locked = false;
    finished++
}

active proctype origin() {
    byte number, seen;
    bool declined;
    do
    :: finished == BATCHES -> break
    :: atomic { shipped < BATCHES && !lapsed && offered - settled < CREDITS ->
           offers ! offered, own_term, shipped; offered++; shipped++ }
    :: take_answer(answers)
    :: atomic { lapsed && (answered == offered || FAULT == 3) -> lapsed = false }
    :: shipped < BATCHES && lapsed -> shipped++; replay()
    :: settled < offered ->
       lapsed = true;
       own_term = (own_term + 1) % TERMS;
       atomic { generation == own_term || FAULT == 2 -> seen = claimed }
       d_step { do :: seen < offered -> ours[seen] = true; seen++ :: else -> break od; seen = 0 }
       do
       :: settled == offered -> break
       :: take_answer(answers)
       :: atomic { FAULT != 6 && len(answers) == 0 && len(unsent) > 0 -> take_answer(unsent) }
       :: settled < offered && ours[settled] -> replay(); settled++
       od
    od;
    assert(done == BATCHES)
}

active proctype card() {
end:
    do :: atomic { generation != own_term -> generation = own_term } od
}

active proctype other() {
    take_lock();
    update();
    locked = false
}
