/* The biased lock of osc_rdma/core/threads/biased.h, and the hand-over of osc_rdma/progress/thread.c. The
 * program makes some calls, each of which may wait, and then computes for ever. Messages come at
 * any time. Neither the doorbell nor the thread's ticks are here, since they would hide a lost
 * hand-over: the thread begins by watching, and so must end by watching.
 *
 * The program's stores of its depth wait in a buffer, as on a real processor, until they drain, or
 * the program or the thread's membarrier fences them.
 *
 * Checked: that the two are never inside together; that a chore is run before the program does
 * anything else; and that no message is left unserved.
 *
 * Planted faults: 1, no membarrier. 2, the thread backs off without leaving its flag. 3, it stops
 * watching although the program has handed over. 4, the program clears the flag before it leaves.
 * 5, the program looks only for a claim, and not for chores. */
#ifndef FAULT
#define FAULT 0
#endif
#define CALLS 3
#define MESSAGES 3

#define fence() d_step { depth = own_depth }

bool claimed, chores, hand_over, claim_mutex, watching = true;
byte depth, own_depth; /* as the thread and the program see it */
byte inside, pending, came;
bool program_is_done;

inline enter() {
    own_depth = 1;
    if
    :: claimed || (chores && FAULT != 5) ->
        atomic { !claim_mutex -> fence(); chores = false }
    :: else
    fi;
    d_step { inside++; assert(inside == 1 && !chores) }
}

inline leave() {
    d_step { inside--; own_depth = 0 }
}

active proctype program() {
    byte call;
    for (call : 1 .. CALLS) {
        enter();
        if
        :: watching -> atomic { fence(); watching = false; hand_over = true }; pending = 0
        :: true
        fi;
        leave();
        if
        :: hand_over ->
            enter();
            if :: FAULT == 4 -> atomic { fence(); hand_over = false; watching = true } :: else fi;
            leave();
            if
            :: FAULT != 4 -> atomic { fence(); hand_over = false }; watching = true
            :: else
            fi
        :: else
        fi
    }
    program_is_done = true
}

active proctype store_buffer() {
end:
    do :: d_step { depth != own_depth -> depth = own_depth } od
}

active proctype network() {
    do
    :: d_step { came < MESSAGES -> came++; pending++ }
    :: else -> break
    od
}

active proctype thread() {
end:
    do
    :: watching && pending ->
        claim_mutex = true;
        d_step { claimed = true; hand_over = (hand_over || FAULT != 2) };
        if :: FAULT != 1 -> fence() :: else fi;
        if
        :: depth ->
            claimed = false;
            claim_mutex = false;
            d_step { watching = (watching && !hand_over && FAULT != 2 && FAULT != 3) }
        :: else ->
            d_step { inside++; assert(inside == 1) };
            pending = 0;
            if :: chores = true :: true fi;
            d_step { hand_over = false; watching = true };
            inside--;
            claimed = false;
            claim_mutex = false
        fi
    od
}

active proctype judge() {
    timeout -> assert(program_is_done && !pending)
}
