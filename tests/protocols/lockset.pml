/* Taking several locks as one, as osc_rdma/epoch/lockset.c does, over locks that lock.pml has
 * checked. Two ranks call MPI_Win_lock_all, and two take exclusive locks in one order, which is up
 * or down. The first lock_all waits for a rank that needs a shared lock meanwhile.
 *
 * Without TWO_LEVEL, lock_all takes every target's word. With it, lock_all takes the global word,
 * and an exclusive lock takes its target's and a share of the global one.
 *
 * Checked: that lock_all and an exclusive lock are never held together, and that all ranks end.
 *
 * Planted faults: 1, it waits for the rest with no limit. 2, it counts a missed lock as held. */
#ifndef FAULT
#define FAULT 0
#endif
#ifndef TARGETS
#define TARGETS 2
#endif
#define GLOBAL TARGETS
#define NONE 255

byte readers[TARGETS + 1], writers[TARGETS + 1];
byte holding_all, holding_exclusive;
bool shared_lock_is_done, first_has_all;

/* Only the global word has several writers at once. */
#define admits(w) (reading -> !writers[w] : (!readers[w] && (w == GLOBAL || !writers[w])))

inline change(w, by) {
    if
    :: reading -> readers[w] = readers[w] + by
    :: else -> writers[w] = writers[w] + by
    fi
}

/* Takes the words `set[0]` to `set[count - 1]`. A time runs out only on a lock that is held. */
inline take_set(count) {
    do
    :: if
       :: first != NONE -> atomic { admits(set[first]) -> change(set[first], 1); held[first] = true }
       :: else
       fi;
       first = NONE;
       for (i : 0 .. count - 1) {
           atomic {
               if
               :: held[i]
               :: !held[i] && admits(set[i]) -> change(set[i], 1); held[i] = true
               :: !held[i] && !admits(set[i]) && FAULT == 0 -> first = i
               :: !held[i] && !admits(set[i]) && FAULT == 2
               fi
           }
       }
       if
       :: first == NONE -> break
       :: else -> release_set(count)
       fi
    od
}

inline release_set(count) {
    for (i : 0 .. count - 1) {
        atomic {
            if
            :: held[i] -> change(set[i], -1); held[i] = false
            :: else
            fi
        }
    }
}

proctype lock_all(bool waits) {
    byte set[TARGETS], i, first = NONE;
    bool held[TARGETS], reading = true;
#ifdef TWO_LEVEL
#define WORDS 1
    set[0] = GLOBAL;
    first = 0;
#else
#define WORDS TARGETS
    d_step { for (i : 0 .. TARGETS - 1) { set[i] = i } skip }
#endif
    take_set(WORDS);
    atomic { holding_all++; assert(!holding_exclusive); first_has_all = first_has_all || waits }
    !waits || shared_lock_is_done;
    holding_all--;
    release_set(WORDS)
}

proctype lock_shared() {
    first_has_all;
    atomic { !writers[0] -> readers[0]++ }
    atomic { readers[0]--; shared_lock_is_done = true }
}

proctype lock_in_order(bool upward) {
    byte set[2], i, first, step;
    bool held[2], reading = false;
    for (step : 0 .. TARGETS - 1) {
        d_step {
            set[0] = (upward -> step : TARGETS - 1 - step); set[1] = GLOBAL; first = 0;
            held[0] = false; held[1] = false
        }
#ifdef TWO_LEVEL
        take_set(2);
#else
        take_set(1);
#endif
        atomic { holding_exclusive++; assert(!holding_all) }
    }
    for (step : 0 .. TARGETS - 1) {
        atomic { holding_exclusive--; writers[step]-- }
#ifdef TWO_LEVEL
        writers[GLOBAL]--
#endif
    }
}

init {
    bool upward;
    if
    :: upward = true
    :: upward = false
    fi;
    atomic {
        run lock_all(true); run lock_all(false); run lock_shared();
        run lock_in_order(upward); run lock_in_order(upward)
    }
}
