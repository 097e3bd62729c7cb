/* The slots of a single-copy inbox, as osc_rdma/route/single_copy/inbox.h has them. Origins
 * post batches, and either the owner claims one or its origin takes it back. The owner may stop
 * polling at any time, for good. Every second batch has a reply.
 *
 * Checked: that each batch is carried out once, in its origin's order; that a reply is the batch's
 * own; and that every origin finishes, with all slots free.
 *
 * Planted faults: 1, the take-back is a plain store. 2, the owner ignores the order. 3, a slot's
 * word has no round. */
#ifndef FAULT
#define FAULT 0
#endif
#ifndef ORIGINS
#define ORIGINS 2
#endif
#ifndef BATCHES
#define BATCHES 2
#endif
#define SLOTS 2

#define FREE 0
#define FILLING 1
#define POSTED 2
#define CLAIMED 3
#define DONE 4
#define ROUND 8
#define with(word, phase) (word - word % ROUND + phase)
#define next_round(word) (FAULT == 3 -> FREE : with(word, ROUND))
#define pending(word, posted) (word == posted || word == with(posted, CLAIMED))
#define has_reply(number) (number % 2)

typedef slot { byte word, after_slot, after_word, origin, number, reply }
slot slots[SLOTS];
byte begun[ORIGINS], ended[ORIGINS], origins_done;

inline carry_out(who, which) {
    atomic { assert(begun[who] == which && ended[who] == which); begun[who]++ }
    ended[who]++
}

active proctype owner() {
    byte i, word, after;
end:
    do
    :: break
    :: atomic { slots[0].word % ROUND == POSTED || slots[1].word % ROUND == POSTED ->
           select (i : 0 .. SLOTS - 1); word = slots[i].word }
       after = slots[i].after_slot;
       if
       :: word % ROUND == POSTED && (after == SLOTS || FAULT == 2 ||
                                     !pending(slots[after % SLOTS].word, slots[i].after_word)) ->
           if
           :: atomic { slots[i].word == word -> slots[i].word = with(word, CLAIMED) }
               carry_out(slots[i].origin, slots[i].number);
               slots[i].reply = slots[i].origin * BATCHES + slots[i].number;
               slots[i].word = (has_reply(slots[i].number) -> with(word, DONE) : next_round(word))
           :: else
           fi
       :: else
       fi;
       d_step { i = 0; word = 0; after = 0 }
    od
}

active [ORIGINS] proctype sender() {
    byte me = _pid - 1, shipped, finished, i, word;
    byte place[BATCHES], posted[BATCHES];
    do
    :: finished == BATCHES -> break

    /* Post the next batch. */
    :: atomic { shipped < BATCHES && (slots[0].word % ROUND == FREE || slots[1].word % ROUND == FREE) ->
           i = (slots[0].word % ROUND == FREE -> 0 : 1);
           word = slots[i].word + POSTED;
           slots[i].word++ }
       d_step {
           slots[i].origin = me; slots[i].number = shipped;
           slots[i].after_slot = (shipped > finished -> place[(shipped + BATCHES - 1) % BATCHES] : SLOTS);
           slots[i].after_word = posted[(shipped + BATCHES - 1) % BATCHES]
       }
       d_step { slots[i].word = word; place[shipped] = i; posted[shipped] = word; shipped++; i = 0; word = 0 }

    /* With nothing in the inbox, carry it out without a slot. */
    :: shipped < BATCHES && shipped == finished ->
       carry_out(me, shipped);
       d_step { shipped++; finished++ }

    /* Collect the oldest, unless the owner is at work on it. */
    :: atomic { finished < shipped && slots[place[finished]].word != with(posted[finished], CLAIMED) ->
           i = place[finished]; word = slots[i].word }
       if
       :: word == posted[finished] ->
           if
           :: atomic { slots[i].word == word || FAULT == 1 -> slots[i].word = with(word, CLAIMED) }
               carry_out(me, slots[i].number);
               d_step { slots[i].word = next_round(word); finished++ }
           :: else
           fi
       :: word == with(posted[finished], DONE) ->
           assert(slots[i].reply == me * BATCHES + finished);
           d_step { slots[i].word = next_round(word); finished++ }
       :: else -> d_step { assert(!has_reply(finished)); finished++ }
       fi;
       d_step { assert(ended[me] >= finished); i = 0; word = 0 }
    od;
    atomic {
        origins_done++;
        assert(ended[me] == BATCHES);
        assert(origins_done < ORIGINS || (slots[0].word % ROUND == FREE && slots[1].word % ROUND == FREE))
    }
}
