/* Books each sample to the innermost inlined function that also runs as a function of its own, in
 * either build. Where DWARF cannot say, functions between which code may have moved form a group
 * with one account. */
#include "layout/inlining.h"

#include "elf/sorted.h"
#include "layout/calls.h"
#include "layout/describe.h"
#include "layout/frames.h"
#include "stats/interval.h"

#include <math.h>

#define NEGLIGIBLE 0.002 /* of a run's cost: what may move in or out of a function unnoticed */
#define MIRRORED 0.25    /* of a caller's gain: a loss in its callees that may be the same cost */

struct booking {
    const struct pmb_profiles *profiles;
    const struct pmb_module *module;
    const struct pmb_pairing *pairing;
    struct pmb_inlining *inlining;
    struct pmb_calls *calls;
    struct pmb_frames *frames;
    GArray *moves;   /* of struct move */
    guint8 *opaque;  /* by pair: its samples stay with it */
    GHashTable *met; /* by frame: 1 + the pair that it is, or 0 */
};

/* Code that may have moved between a function and its caller. */
struct move {
    struct pmb_lost_call call;
    double most; /* samples */
};

static const struct pmb_pair *pair_at(const struct booking *booking, guint index)
{
    return &g_array_index(booking->pairing->pairs, struct pmb_pair, index);
}

static struct pmb_account *account_at(const struct booking *booking, guint index)
{
    return &g_array_index(booking->inlining->accounts, struct pmb_account, index);
}

/* The samples under a function's own symbols. */
static double samples_of(const struct booking *booking, int side, guint index)
{
    const struct pmb_function *function = pair_at(booking, index)->functions[side];
    const struct pmb_hits *hits =
        function ? g_hash_table_lookup(booking->module->sides[side].functions, function) : NULL;
    return hits ? hits->total : 0;
}

static double weight_of(const struct booking *booking, guint index)
{
    return samples_of(booking, PMB_OLD, index) + samples_of(booking, PMB_NEW, index);
}

static guint leader_of(const struct booking *booking, guint index)
{
    while (account_at(booking, index)->leader != index) {
        struct pmb_account *account = account_at(booking, index);
        index = account->leader = account_at(booking, account->leader)->leader;
    }
    return index;
}

/* The function with most samples leads. */
static void join(const struct booking *booking, guint one, guint other)
{
    one = leader_of(booking, one);
    other = leader_of(booking, other);
    if (weight_of(booking, one) < weight_of(booking, other))
        account_at(booking, one)->leader = other;
    else
        account_at(booking, other)->leader = one;
}

static int least_first(const void *left, const void *right)
{
    double a = ((const struct move *)left)->most;
    double b = ((const struct move *)right)->most;
    return (a > b) - (a < b);
}

static void add_moves_of(struct booking *booking, guint caller)
{
    g_autoptr(GArray) lost = g_array_new(FALSE, FALSE, sizeof(struct pmb_lost_call));
    pmb_calls_find_lost(booking->calls, caller, lost);
    /* The code may also have gone on to a function that only the other side calls. */
    double callees[] = {0, 0};
    for (guint i = 0; i < lost->len; i++) {
        struct pmb_lost_call call = g_array_index(lost, struct pmb_lost_call, i);
        callees[call.side] += samples_of(booking, call.side, call.callee);
    }
    for (guint i = 0; i < lost->len; i++) {
        struct pmb_lost_call call = g_array_index(lost, struct pmb_lost_call, i);
        double room = samples_of(booking, !call.side, call.caller) + callees[!call.side];
        struct move move = {call, fmin(samples_of(booking, call.side, call.callee), room)};
        if (move.most > 0)
            g_array_append_val(booking->moves, move);
    }
}

/* Leaves out the least moves, which would only tie the whole program into one group. */
static void find_moves(struct booking *booking)
{
    guint count = booking->pairing->pairs->len;
    for (guint i = 0; i < count; i++)
        add_moves_of(booking, i);
    g_array_sort(booking->moves, least_first);
    double limit = NEGLIGIBLE * booking->profiles->totals[PMB_OLD].total;
    g_autofree double *neglected = g_new0(double, count);
    guint kept = 0;
    for (guint i = 0; i < booking->moves->len; i++) {
        struct move move = g_array_index(booking->moves, struct move, i);
        if (fmax(neglected[move.call.caller], neglected[move.call.callee]) + move.most > limit) {
            g_array_index(booking->moves, struct move, kept++) = move;
        } else {
            neglected[move.call.caller] += move.most;
            neglected[move.call.callee] += move.most;
        }
    }
    g_array_set_size(booking->moves, kept);
}

static bool lacks_records(const struct booking *booking, int side, guint index)
{
    const struct pmb_pair *pair = pair_at(booking, index);
    if (!pair->functions[side] || pmb_pair_is_unchanged(pair) || weight_of(booking, index) == 0)
        return false;
    const struct pmb_inline_site *site =
        pmb_exactly_at(booking->frames->sides[side]->sites, pair->functions[side]->address);
    return !site || !site->recorded;
}

/* Functions that moves tie together stay a group if one of them lacks inline records. */
static void group_unrecorded(struct booking *booking)
{
    guint count = booking->pairing->pairs->len;
    for (guint i = 0; i < booking->moves->len; i++) {
        struct pmb_lost_call call = g_array_index(booking->moves, struct move, i).call;
        join(booking, call.caller, call.callee);
        for (int side = 0; side < 2; side++)
            booking->inlining->unrecorded[side] |= lacks_records(booking, side, call.caller) ||
                                                   lacks_records(booking, side, call.callee);
    }
    g_autofree guint8 *lacking = g_new0(guint8, count);
    for (guint i = 0; i < count; i++) {
        account_at(booking, i)->leader = leader_of(booking, i);
        lacking[account_at(booking, i)->leader] |=
            lacks_records(booking, PMB_OLD, i) || lacks_records(booking, PMB_NEW, i);
    }
    for (guint i = 0; i < count; i++) {
        booking->opaque[i] = lacking[account_at(booking, i)->leader];
        if (!booking->opaque[i])
            account_at(booking, i)->leader = i;
    }
}

static bool find_pair(struct booking *booking, int side, const struct pmb_frame *frame,
                      guint *index)
{
    void *known = NULL;
    if (!g_hash_table_lookup_extended(booking->met, frame, NULL, &known)) {
        g_autoptr(GArray) pairs = pmb_frames_match(booking->frames, side, frame);
        for (guint i = 1; i < pairs->len; i++)
            join(booking, g_array_index(pairs, guint, 0), g_array_index(pairs, guint, i));
        known = GUINT_TO_POINTER(pairs->len ? g_array_index(pairs, guint, 0) + 1 : 0);
        g_hash_table_insert(booking->met, (void *)frame, known);
    }
    *index = GPOINTER_TO_UINT(known) - 1;
    return known != NULL;
}

/* An unchanged function keeps what is inlined in it, as that is the same in both builds. So must
 * its inlined copies, except for what the function itself calls. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the records, which is bounded */
static guint owner_of(struct booking *booking, int side, const struct pmb_frame *frame,
                      guint symbol)
{
    if (!frame || !frame->host)
        return symbol;
    guint host = owner_of(booking, side, frame->host, symbol);
    guint inlined = 0;
    if (!find_pair(booking, side, frame, &inlined))
        return host;
    bool keeps = booking->opaque[host] || pmb_pair_is_unchanged(pair_at(booking, host));
    return keeps && !pmb_calls_has(booking->calls, side, host, inlined) ? host : inlined;
}

static void book_samples(struct booking *booking, int side)
{
    const struct pmb_module_side *module = &booking->module->sides[side];
    for (guint i = 0; i < module->samples->len; i++) {
        const struct pmb_samples *samples = &g_array_index(module->samples, struct pmb_samples, i);
        const struct pmb_part *part = pmb_binary_part(module->binary, samples->address);
        guint symbol = booking->pairing->index[side][part->function->index];
        const struct pmb_inline_site *site =
            pmb_exactly_at(booking->frames->sides[side]->sites, samples->address);
        guint owner = booking->opaque[symbol] || pmb_pair_is_unchanged(pair_at(booking, symbol))
                          ? symbol
                          : owner_of(booking, side, site->frame, symbol);
        account_at(booking, symbol)->gave |= owner != symbol;
        account_at(booking, owner)->took |= owner != symbol;
        pmb_hits_add(&account_at(booking, owner)->hits[side], samples->round, samples->count,
                     false);
    }
}

/* The samples that an account has on `side` beyond those on the other. */
static double surplus(const struct booking *booking, int side, guint index)
{
    return account_at(booking, index)->hits[side].total -
           account_at(booking, index)->hits[!side].total;
}

static bool has_changed(const struct booking *booking, guint index)
{
    struct pmb_layout_change change =
        pmb_describe_hits_change(booking->profiles, account_at(booking, index)->hits, PMB_ALPHA);
    return change.low > 0 || change.high < 0;
}

/* Inline records blur where the compiler mixed two functions' instructions, and a sample may land
 * after its cause. So a caller whose gain mirrors its inlined callees' loss is grouped with them.
 * So is one whose callee is left without samples: its records may go by another name, as those of
 * Rust's standard library do. */
static void group_mirrored(struct booking *booking, int side)
{
    g_autofree double *losses = g_new0(double, booking->pairing->pairs->len);
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < booking->moves->len; i++) {
            struct pmb_lost_call call = g_array_index(booking->moves, struct move, i).call;
            double loss = surplus(booking, side, call.callee);
            double gain = surplus(booking, !side, call.caller);
            if ((int)call.side != side || loss <= 0)
                continue;
            bool untraced = account_at(booking, call.callee)->hits[!side].total == 0;
            bool idle = untraced && pair_at(booking, call.callee)->functions[!side];
            bool mirrored = losses[call.caller] >= MIRRORED * gain && gain >= MIRRORED * loss;
            if (pass == 0)
                losses[call.caller] += loss;
            else if (idle || (mirrored && (untraced || has_changed(booking, call.caller))))
                join(booking, call.caller, call.callee);
        }
    }
}

/* Functions of one name that could not be paired are comparable as a whole. */
static void group_namesakes(struct booking *booking)
{
    g_autoptr(GHashTable) first = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < booking->pairing->pairs->len; i++) {
        const struct pmb_pair *pair = pair_at(booking, i);
        const char *key = pair->functions[pair->functions[PMB_NEW] ? PMB_NEW : PMB_OLD]->key;
        void *other = NULL;
        if (pair->status != PMB_STATUS_AMBIGUOUS || pair->matched_by || weight_of(booking, i) == 0)
            continue;
        if (g_hash_table_lookup_extended(first, key, NULL, &other))
            join(booking, GPOINTER_TO_UINT(other), i);
        else
            g_hash_table_insert(first, (char *)key, GUINT_TO_POINTER(i));
    }
}

static void add_hits(struct pmb_hits *sum, const struct pmb_hits *hits, double sign)
{
    for (guint i = 0; hits->rounds && i < hits->rounds->len; i++)
        pmb_hits_add(sum, i, sign * pmb_hits_in(hits, i), false);
}

/* The functions whose code may now be in one: its old callees, its new callers, and theirs. */
static GHashTable *donors_of(const struct booking *booking, guint index)
{
    GHashTable *donors = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    g_hash_table_add(hosts, GUINT_TO_POINTER(index));
    for (guint i = 0; i < booking->moves->len; i++) {
        struct pmb_lost_call call = g_array_index(booking->moves, struct move, i).call;
        if (call.side == PMB_NEW && call.callee == index) {
            g_hash_table_add(hosts, GUINT_TO_POINTER(call.caller));
            g_hash_table_add(donors, GUINT_TO_POINTER(call.caller));
        }
    }
    for (guint i = 0; i < booking->moves->len; i++) {
        struct pmb_lost_call call = g_array_index(booking->moves, struct move, i).call;
        if (call.side == PMB_OLD && g_hash_table_contains(hosts, GUINT_TO_POINTER(call.caller)))
            g_hash_table_add(donors, GUINT_TO_POINTER(call.callee));
    }
    return donors;
}

/* A group's total can hide a function's increase, but no more can have moved into a function than
 * its donors lost. */
static void bound_gains(const struct booking *booking)
{
    double least = PMB_LEAST_CHANGE * booking->profiles->totals[PMB_OLD].total;
    for (guint i = 0; i < booking->pairing->pairs->len; i++) {
        struct pmb_account *account = account_at(booking, i);
        if (!booking->opaque[i] || pair_at(booking, i)->status == PMB_STATUS_AMBIGUOUS ||
            surplus(booking, PMB_NEW, i) <= least)
            continue;
        for (int side = 0; side < 2; side++)
            add_hits(&account->alone[side], &account->hits[side], 1);
        g_autoptr(GHashTable) donors = donors_of(booking, i);
        GHashTableIter iterator;
        void *donor = NULL;
        g_hash_table_iter_init(&iterator, donors);
        while (g_hash_table_iter_next(&iterator, &donor, NULL)) {
            const struct pmb_hits *hits = account_at(booking, GPOINTER_TO_UINT(donor))->hits;
            if (hits[PMB_OLD].total > hits[PMB_NEW].total) {
                add_hits(&account->alone[PMB_OLD], &hits[PMB_OLD], 1);
                add_hits(&account->alone[PMB_OLD], &hits[PMB_NEW], -1);
            }
        }
    }
}

static void merge_groups(const struct booking *booking)
{
    for (guint i = 0; i < booking->pairing->pairs->len; i++) {
        struct pmb_account *account = account_at(booking, i);
        account->leader = leader_of(booking, i);
        struct pmb_account *leader = account_at(booking, account->leader);
        if (leader == account)
            continue;
        leader->grouped = account->grouped = true;
        for (int side = 0; side < 2; side++)
            add_hits(&leader->hits[side], &account->hits[side], 1);
    }
}

static bool any_differs(const struct booking *booking)
{
    for (guint i = 0; i < booking->pairing->pairs->len; i++)
        if (!pmb_pair_is_unchanged(pair_at(booking, i)) && weight_of(booking, i) > 0)
            return true;
    return false;
}

struct pmb_inlining *pmb_inlining_new(const struct pmb_profiles *profiles,
                                      const struct pmb_module *module,
                                      const struct pmb_pairing *pairing)
{
    if (!any_differs(&(struct booking){.module = module, .pairing = pairing}))
        return NULL;
    struct pmb_inlining *inlining = g_new0(struct pmb_inlining, 1);
    inlining->accounts = g_array_new(FALSE, FALSE, sizeof(struct pmb_account));
    for (guint i = 0; i < pairing->pairs->len; i++)
        g_array_append_val(inlining->accounts, (struct pmb_account){.leader = i});
    g_autoptr(PmbCalls) calls = pmb_calls_new(pairing);
    g_autoptr(PmbFrames) frames = pmb_frames_read(module, pairing);
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(struct move));
    g_autofree guint8 *opaque = g_new0(guint8, pairing->pairs->len);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    struct booking booking = {profiles, module, pairing, inlining, calls,
                              frames,   moves,  opaque,  met};

    find_moves(&booking);
    group_unrecorded(&booking);
    for (int side = 0; side < 2; side++) {
        book_samples(&booking, side);
        inlining->problems[side] = g_strdup(frames->sides[side]->problem);
    }
    group_mirrored(&booking, PMB_OLD);
    group_mirrored(&booking, PMB_NEW);
    group_namesakes(&booking);
    bound_gains(&booking);
    merge_groups(&booking);
    return inlining;
}

void pmb_inlining_free(struct pmb_inlining *inlining)
{
    for (int side = 0; side < 2; side++) {
        for (guint i = 0; i < inlining->accounts->len; i++) {
            struct pmb_account *account = &g_array_index(inlining->accounts, struct pmb_account, i);
            pmb_hits_clear(&account->hits[side]);
            pmb_hits_clear(&account->alone[side]);
        }
        g_free(inlining->problems[side]);
    }
    g_array_unref(inlining->accounts);
    g_free(inlining);
}
