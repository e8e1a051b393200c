/* Counts each function's calls in its machine code, and compares the counts of two builds. */
#include "layout/calls.h"

/* gcc inlines the head of a function and calls the rest as f.part.N, so that is half a call. */
#define WHOLE_CALL 2
#define HALF_CALL 1

#define KEY(index) GUINT_TO_POINTER(index)

struct pmb_calls {
    const struct pmb_pairing *pairing;
    GHashTable *counts[2]; /* by caller, once needed: a table of counts by callee */
    GHashTable *taken;     /* the callees whose address one of those callers takes */
};

struct pmb_calls *pmb_calls_new(const struct pmb_pairing *pairing)
{
    struct pmb_calls *calls = g_new0(struct pmb_calls, 1);
    calls->pairing = pairing;
    calls->taken = g_hash_table_new(NULL, NULL);
    for (int side = 0; side < 2; side++)
        calls->counts[side] =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return calls;
}

void pmb_calls_free(struct pmb_calls *calls)
{
    for (int side = 0; side < 2; side++)
        g_hash_table_unref(calls->counts[side]);
    g_hash_table_unref(calls->taken);
    g_free(calls);
}

static const struct pmb_pair *pair_at(const struct pmb_calls *calls, guint index)
{
    return &g_array_index(calls->pairing->pairs, struct pmb_pair, index);
}

static guint count_of(GHashTable *counts, guint callee)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, KEY(callee)));
}

static void add_count(GHashTable *counts, guint callee, guint count)
{
    g_hash_table_insert(counts, KEY(callee), GUINT_TO_POINTER(count_of(counts, callee) + count));
}

static void count_part(struct pmb_calls *calls, int side, const struct pmb_part *part,
                       GHashTable *counts)
{
    const struct pmb_referents *referents = &calls->pairing->sides[side];
    g_autoptr(GArray) code = pmb_referents_decode(referents, part, NULL);
    for (guint i = 0; i < 2 * code->len; i++) {
        const struct pmb_reference *reference = &PMB_INSTRUCTION(code, i / 2)->references[i % 2];
        if (reference->use == PMB_USE_NONE || reference->only_a_base ||
            (reference->use == PMB_USE_NUMBER && referents->binary->image->type != ET_EXEC))
            continue;
        struct pmb_referent referent = pmb_referents_resolve(referents, reference);
        if (!referent.part || referent.offset != 0 || referent.part->function == part->function)
            continue;
        guint callee = calls->pairing->index[side][referent.part->function->index];
        add_count(counts, callee, strstr(referent.part->symbol, ".part.") ? HALF_CALL : WHOLE_CALL);
        if (reference->use == PMB_USE_ADDRESS || reference->use == PMB_USE_NUMBER)
            g_hash_table_add(calls->taken, KEY(callee));
    }
}

static GHashTable *counts_of(struct pmb_calls *calls, int side, guint caller)
{
    GHashTable *counts = g_hash_table_lookup(calls->counts[side], KEY(caller));
    if (counts)
        return counts;
    counts = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(calls->counts[side], KEY(caller), counts);
    const struct pmb_function *function = pair_at(calls, caller)->functions[side];
    for (guint i = 0; function && i < function->parts->len; i++)
        count_part(calls, side, PMB_PART(function, i), counts);
    return counts;
}

bool pmb_calls_has(struct pmb_calls *calls, enum pmb_side side, guint caller, guint callee)
{
    return count_of(counts_of(calls, side, caller), callee) > 0;
}

/* The calls that one caller has on one side, as they are traced into the other. */
struct trace {
    struct pmb_calls *calls;
    struct pmb_lost_call call;
    GHashTable *expected; /* on the other side, if only what is in `found` was inlined */
    GHashTable *actual;
    GHashTable *found;
    GArray *lost;
};

static void add_if_lost(struct trace *trace, guint callee)
{
    trace->call.callee = callee;
    if (callee != trace->call.caller &&
        count_of(trace->expected, callee) > count_of(trace->actual, callee) &&
        g_hash_table_add(trace->found, KEY(callee)))
        g_array_append_val(trace->lost, trace->call);
}

/* An inlined function brings its own calls along, which may be inlined in turn. */
static void take_in(struct trace *trace, guint callee)
{
    guint copies = (count_of(trace->expected, callee) - count_of(trace->actual, callee) + 1) / 2;
    GHashTableIter iterator;
    void *next = NULL;
    void *count = NULL;
    g_hash_table_iter_init(&iterator, counts_of(trace->calls, trace->call.side, callee));
    while (g_hash_table_iter_next(&iterator, &next, &count)) {
        add_count(trace->expected, GPOINTER_TO_UINT(next),
                  MIN(copies, 16) * GPOINTER_TO_UINT(count));
        add_if_lost(trace, GPOINTER_TO_UINT(next));
    }
}

/* `explained` counts the calls on `side` that came along with inlined functions, and may be NULL.
 * Returns the like for the other side. */
static GHashTable *trace_side(struct pmb_calls *calls, guint caller, int side,
                              GHashTable *explained, GArray *lost)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    struct trace trace = {calls,
                          {caller, 0, side},
                          g_hash_table_new(NULL, NULL),
                          counts_of(calls, !side, caller),
                          found,
                          lost};
    guint first = lost->len;
    GHashTableIter iterator;
    void *key = NULL;
    void *count = NULL;
    g_hash_table_iter_init(&iterator, counts_of(calls, side, caller));
    while (g_hash_table_iter_next(&iterator, &key, &count)) {
        guint callee = GPOINTER_TO_UINT(key);
        add_count(trace.expected, callee, GPOINTER_TO_UINT(count));
        if (!explained || count_of(explained, callee) < GPOINTER_TO_UINT(count) ||
            !pair_at(calls, callee)->functions[!side])
            add_if_lost(&trace, callee);
    }
    /* A call that was merely deleted would lead on to the whole program. So only small functions,
     * and those that are gone, are followed further. */
    guint direct = lost->len;
    uint64_t room = pair_at(calls, caller)->functions[!side]->size;
    for (guint i = first; i < lost->len; i++) {
        guint callee = g_array_index(lost, struct pmb_lost_call, i).callee;
        const struct pmb_pair *pair = pair_at(calls, callee);
        bool fits = pair->functions[side]->size <= room;
        if (i < direct || fits || !pair->functions[!side])
            take_in(&trace, callee);
        room -= fits ? pair->functions[side]->size : 0;
    }
    return trace.expected;
}

/* A function that was passed by pointer may have been inlined into one that it was passed to. */
static void add_receivers(struct pmb_calls *calls, struct pmb_lost_call call, GArray *lost)
{
    GHashTableIter iterator;
    void *key = NULL;
    g_hash_table_iter_init(&iterator, counts_of(calls, !call.side, call.caller));
    while (g_hash_table_iter_next(&iterator, &key, NULL)) {
        call.caller = GPOINTER_TO_UINT(key);
        if (call.caller != call.callee && !pmb_pair_is_unchanged(pair_at(calls, call.caller)))
            g_array_append_val(lost, call);
    }
}

void pmb_calls_find_lost(struct pmb_calls *calls, guint caller, GArray *lost)
{
    const struct pmb_pair *pair = pair_at(calls, caller);
    if (!pair->functions[PMB_OLD] || !pair->functions[PMB_NEW] || pmb_pair_is_unchanged(pair))
        return;
    /* The side that inlines more is mostly the larger. */
    int side = pair->functions[PMB_OLD]->size <= pair->functions[PMB_NEW]->size ? PMB_OLD : PMB_NEW;
    guint first = lost->len;
    g_autoptr(GHashTable) explained = trace_side(calls, caller, side, NULL, lost);
    g_hash_table_unref(trace_side(calls, caller, !side, explained, lost));
    for (guint i = first, end = lost->len; i < end; i++) {
        struct pmb_lost_call call = g_array_index(lost, struct pmb_lost_call, i);
        if (g_hash_table_contains(calls->taken, KEY(call.callee)))
            add_receivers(calls, call, lost);
    }
}
