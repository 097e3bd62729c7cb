/* How soon a rank serves its peers, and every constant that decides it. Times are in nanoseconds.
 *
 * Inside MPI, a rank looks at its own networks in every pass of progress for RX_HOT_TIME after any
 * traffic, and at least every RX_QUIET_LOOK_TIME otherwise. One that makes only local one-sided
 * calls runs progress at least every RX_QUIET_POLL_TIME, or RX_OVERDUE_TIME while it fills batches.
 *
 * Outside MPI, its thread answers at once if it has had to lately. Otherwise it answers when the
 * origin rings, after about RX_PATIENT_TRIPS round trips. Without a ring it takes up to two
 * RX_DOZING_TICKs, or an RX_WATCHING_TICK more if it had been watching. tests/unit/pace.c holds the
 * code to this. */
#ifndef RX_PROGRESS_TIMES_H
#define RX_PROGRESS_TIMES_H

/* A pass of progress: see progress/pace.h. */
enum {
    RX_HOT_TIME = 200000,
    RX_QUIET_LOOK_TIME = 8000,
    RX_HOT_LOOKS = 8,    /* in each pass of a wait, since the rest of a pass takes as long */
    RX_WAIT_GAP = 2000,  /* between the passes of a wait of Open MPI's */
    RX_POLL_GAP = 20000, /* between those of a program that needs no thread */
    RX_STREAK = 8        /* of such gaps, before either is believed */
};

/* Calls that need no progress themselves. */
enum {
    RX_POLL_TIME = 4000,
    RX_QUIET_POLL_TIME = 32000,
    RX_QUIET_SHARE = 16, /* the interval is at most this part of the time since the last message */
    RX_OVERDUE_TIME = 250000,
    /* How many such calls are made between two looks at the clock. It is few where peers depend on
     * our polling, but more in a tight loop, where the looks would cost more than the calls. */
    RX_POLL_OFTEN = 4,
    RX_POLL_IN_A_LOOP = 64,
    RX_POLL_RARELY = 256,
    RX_ASKS_IN_A_LOOP = 8 /* before progress is due again, that show a tight loop */
};

/* The turns of our own waits. */
enum {
    RX_OMPI_TURN = 8, /* while there is traffic, only one in so many runs Open MPI's progress */
    RX_TRANSFER_OMPI_TURN = 32, /* the same in a wait for an RMA network, */
    RX_TRANSFER_TURNS = 512,    /* for so many turns */
    RX_BRIEF_TURNS = 4096,      /* of a wait for this node, that run none of it */
    RX_BRIEF_TURNS_PER_PASS = 4,
    RX_TURNS_BETWEEN_CLOCKS = 64,
    /* A wait this long may be for a process that needs our core, whether or not Open MPI knows that
     * the node is oversubscribed. */
    RX_TURNS_BEFORE_YIELD = 1024,
    RX_TURNS_BETWEEN_YIELDS = 16
};

/* Looking for requests that have stalled. */
enum {
    RX_PASSES_BETWEEN_REQUEST_CHECKS = 1024,
    RX_REQUEST_LOOK_TIME = 50000000,
    RX_LONGEST_REQUEST_GAP = 2000000000
};

/* Passes of deferred work. */
enum {
    RX_CHANNEL_PASSES =
        256, /* that a channel's work outlasts its batch, as another tends to follow */
    /* After RX_INBOX_PASSES with no work, only one pass in RX_INBOX_PERIOD looks at the inbox, so
     * that idle windows do not slow the program's messages. */
    RX_INBOX_PASSES = 4096,
    RX_INBOX_PERIOD = 8
};

/* How long an origin that could do the work itself waits for its target. That is the time that a
 * polling target needs, and then as long as the work would take the origin. So a wrong guess at
 * most doubles the time. */
enum {
    RX_INBOX_PATIENCE = 4000,
    RX_KERNEL_COPY_TIME = 120, /* for each transfer of a batch */
    RX_INBOX_LOOKS_BETWEEN_CLOCKS = 16,
    RX_OFFER_PATIENCE = 50000,
    RX_OFFER_PATIENCE_BESIDE = 200000, /* over another network than the RMA one */
    RX_OFFER_LOOKS =
        128, /* before the clock counts, since on a shared core only looks let the peer run */
    RX_STASH_TIME = 1000000, /* between looks for an answer that is stuck */
    /* How long a probe may take. It doubles with each that fails, so that ranks which seldom call
     * MPI do meet. */
    RX_PROBE_PATIENCE = 1000000,
    RX_PROBE_DOUBLINGS = 20
};

/* How long an origin that cannot do the work itself waits before it rings: see
 * progress/patience.h. */
enum {
    RX_PATIENT_TRIPS = 2,
    RX_WATCHED_TRIPS = 6, /* if the target's thread was watching last time, and so most likely is */
    RX_FIRST_TRIP = 20000,
    RX_SHORTEST_TRIP = 12000, /* since a needless ring costs about as much */
    RX_LONGEST_TRIP = 1000000,
    RX_BYTES_PER_NANOSECOND = 2,
    RX_LONGEST_TRANSFER = 500000,
    RX_LONGEST_RING_GAP = 8000000,
    RX_EAGER_TIME = 1000000 /* after this, a wait is checked at leisure */
};

/* The thread. */
enum {
    RX_DOZING_TICK = 10000000,    /* while it watches only the doorbell */
    RX_WATCHING_TICK = 100000000, /* while it watches the networks too */
    RX_BACKLOG_TICK = 1000000,    /* while there is work that no descriptor announces */
    RX_THREAD_SLICE = 100000,     /* asked of the scheduler, so that it preempts a computation */
    /* If the program stays out of MPI this long after the thread has had to serve, its next
     * RX_HAND_OVERS calls each leave the thread watching. After a shorter absence, waiting for the
     * program would have been faster for the peer. */
    RX_WORTHWHILE_ABSENCE = 50000,
    RX_HAND_OVERS = 8,
    RX_PREPARATIONS = 4, /* of the networks in one hand-over, before the thread is left to it */
    /* A hand-over costs about a round trip. So after this many large operations in a row that the
     * program has soon come back for, the next is left to the program too. */
    RX_QUICK_RETURNS = 4,
    /* Between large operations that follow each other closely, the thread would only take the core
     * from the calls. So from this one on, it comes only once the program has stayed away. */
    RX_SHORTEST_BURST = 3,
    RX_BURST_DELAY = 100000,
    RX_BACKGROUND_BYTES = 32 * 1024 /* from here on, an operation moves while its origin computes */
};

#endif
