#include "loads.h"

enum {
    WORDS = LOAD_BYTES / sizeof(int64_t),
    STRIDE = 4,
    STRIDED = WORDS / STRIDE,
    SCATTERED = 512,
    SMALL = 8
};

static int64_t value_at(size_t index, int64_t round)
{
    return round * WORDS + (int64_t)index;
}

static size_t scatter(size_t i)
{
    return i * 37 % SCATTERED * (WORDS / SCATTERED);
}

static void put_first(const struct window *w, int target, int64_t round)
{
    int64_t value = value_at(0, round);
    word_put(w, target, 0, &value);
    MPI_Win_flush(target, w->win);
}

static void put_first_locked(const struct window *w, int target, int64_t round)
{
    int64_t value = value_at(0, round);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    word_put(w, target, 0, &value);
    MPI_Win_unlock(target, w->win);
}

static int64_t after_first(size_t index, int64_t round)
{
    return index ? 0 : value_at(0, round);
}

static void count(const struct window *w, int target, int64_t round)
{
    check_equal(word_fetch(w, target, 0, MPI_SUM, 1), round - 1);
}

static int64_t after_count(size_t index, int64_t round)
{
    return index ? 0 : round;
}

static void add_doubles(const struct window *w, int target, int64_t round)
{
    (void)round;
    const double ones[SMALL] = {1, 1, 1, 1, 1, 1, 1, 1};
    MPI_Accumulate(ones, SMALL, MPI_DOUBLE, target, word_disp(w, target, 0), SMALL, MPI_DOUBLE,
                   MPI_SUM, w->win);
    MPI_Win_flush(target, w->win);
}

static int64_t after_doubles(size_t index, int64_t round)
{
    union {
        double real;
        int64_t bits;
    } sum = {(double)round};
    return index < SMALL ? sum.bits : 0;
}

static void put_strided(const struct window *w, int target, int64_t round)
{
    int64_t values[STRIDED];
    for (size_t i = 0; i < STRIDED; i++)
        values[i] = value_at(i * STRIDE, round);
    MPI_Datatype type;
    MPI_Type_vector(STRIDED, 1, STRIDE, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    MPI_Put(values, STRIDED, MPI_INT64_T, target, word_disp(w, target, 0), 1, type, w->win);
    MPI_Type_free(&type);
    MPI_Win_flush(target, w->win);
}

static int64_t after_strided(size_t index, int64_t round)
{
    return index % STRIDE ? 0 : value_at(index, round);
}

static void put_scattered(const struct window *w, int target, int64_t round)
{
    int64_t values[SCATTERED];
    for (size_t i = 0; i < SCATTERED; i++) {
        values[i] = value_at(scatter(i), round);
        word_put(w, target, scatter(i), &values[i]);
    }
    MPI_Win_flush(target, w->win);
}

static void put_and_get_scattered(const struct window *w, int target, int64_t round)
{
    int64_t values[SCATTERED] = {0};
    put_scattered(w, target, round);
    for (size_t i = 0; i < SCATTERED; i++)
        MPI_Get(&values[i], 1, MPI_INT64_T, target, word_disp(w, target, scatter(i)), 1,
                MPI_INT64_T, w->win);
    MPI_Win_flush_local(target, w->win);
    for (size_t i = 0; i < SCATTERED && check_equal(values[i], value_at(scatter(i), round));)
        i++;
}

static int64_t after_scattered(size_t index, int64_t round)
{
    return index % (WORDS / SCATTERED) ? 0 : value_at(index, round);
}

const struct load loads[LOAD_COUNT] = {
    [SMALL_PUT] = {"a put of 8 bytes", put_first, after_first, false, false},
    [FETCH_AND_OP] = {"a fetch-and-op", count, after_count, false, true},
    [SMALL_ACCUMULATE] = {"an accumulate of 8 doubles", add_doubles, after_doubles, false, true},
    [STRIDED_PUT] = {"a put of 1,024 strided words", put_strided, after_strided, false, false},
    [SCATTERED_PUTS] = {"512 scattered puts", put_scattered, after_scattered, false, false},
    [SCATTERED_GETS] = {"512 scattered puts, then gets", put_and_get_scattered, after_scattered,
                        false, false},
    [LOCKED_PUT] = {"lock, put, unlock", put_first_locked, after_first, true, false},
};

void check_load(const struct window *w, const struct load *load, int64_t round)
{
    const volatile int64_t *words = own_words(w);
    size_t index = 0;
    while (index < WORDS && words[index] == load->expected(index, round))
        index++;
    check(index == WORDS, "after %s, word %zu is wrong", load->name, index);
}
