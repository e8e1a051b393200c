/* Matches rows by identity. */
#include "compare/match.h"

#include "result/survey.h"

#include <math.h>

const char *const pmb_side_names[] = {"old", "new", NULL};

static void match_clear(void *item)
{
    struct pmb_match *match = item;
    g_ptr_array_unref(match->rows[PMB_OLD]);
    g_ptr_array_unref(match->rows[PMB_NEW]);
    g_clear_pointer(&match->totals, g_ptr_array_unref);
}

GArray *pmb_matches_new(void)
{
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(struct pmb_match));
    g_array_set_clear_func(matches, match_clear);
    return matches;
}

/* What is kept while rows are filed. */
struct filing {
    GArray *matches;
    guint first;        /* of the matches that this filing adds */
    GHashTable *places; /* from an identity to its match's index */
    GHashTable *calls;  /* from a row per call to the row that counts its calls */
};

static struct filing filing_begin(GArray *matches)
{
    return (struct filing){matches, matches->len,
                           g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL),
                           g_hash_table_new(NULL, NULL)};
}

static struct pmb_match *match_for(const struct filing *filing, const struct pmb_key *key)
{
    char *identity = pmb_key_identity(key);
    pmb_need_memory(identity);
    void *place = NULL;
    if (!g_hash_table_lookup_extended(filing->places, identity, NULL, &place)) {
        struct pmb_match match = {.rows = {g_ptr_array_new(), g_ptr_array_new()}};
        place = GUINT_TO_POINTER(filing->matches->len);
        g_array_append_val(filing->matches, match);
    }
    g_hash_table_insert(filing->places, identity, place);
    return &g_array_index(filing->matches, struct pmb_match, GPOINTER_TO_UINT(place));
}

static void put(const struct filing *filing, struct pmb_match *match, enum pmb_side side,
                const struct pmb_row *row, const struct pmb_context *context)
{
    if (isnan(row->value)) {
        match->valueless[side] = row;
        return;
    }
    if (!match->rows[side]->len)
        match->contexts[side] = *context;
    if (!match->rows[side]->len && side == PMB_OLD)
        match->negligible = pmb_negligible(row, context);
    /* In a window, slower calls are fewer, and their total stays the same. */
    if (context->calls && !g_strcmp0(row->per, "call") &&
        g_strcmp0(context->calls->per, PMB_PER_WINDOW))
        g_hash_table_insert(filing->calls, (void *)row, (void *)context->calls);
    g_ptr_array_add(match->rows[side], (void *)row);
}

/* A name in Unicode's composed form, unless the result has that form as a name of its own. */
static char *composed(const char *name, GHashTable *names)
{
    char *normal = g_str_is_ascii(name) ? NULL : g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    if (normal && !g_hash_table_contains(names, normal))
        return normal;
    g_free(normal);
    return g_strdup(name);
}

/* The benchmark `name` is filed under `alias`. */
static void file_rows(const struct filing *filing, enum pmb_side side,
                      const struct pmb_result *result, const char *name, const char *alias)
{
    g_autofree struct pmb_context *contexts = pmb_contexts_new(result);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < result->rows.count; i++) {
        g_hash_table_add(names, (void *)result->rows.items[i].key.benchmark);
        g_hash_table_add(names, (void *)result->rows.items[i].key.event);
    }
    for (size_t i = 0; i < result->rows.count; i++) {
        const struct pmb_row *row = &result->rows.items[i];
        struct pmb_key key = row->key;
        if (pmb_key_is_survey_curve(&key)) /* its figures stand for it */
            continue;
        if (name && alias && !strcmp(key.benchmark, name))
            key.benchmark = alias;
        g_autofree char *benchmark = composed(key.benchmark, names);
        g_autofree char *event = composed(key.event, names);
        key.benchmark = benchmark;
        key.event = event;
        put(filing, match_for(filing, &key), side, row, &contexts[i]);
    }
}

static gboolean calls_differ(const struct filing *filing, const struct pmb_match *match)
{
    double least = INFINITY, most = 0;
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        for (guint i = 0; i < match->rows[side]->len; i++) {
            const struct pmb_row *calls =
                g_hash_table_lookup(filing->calls, match->rows[side]->pdata[i]);
            if (!calls)
                return FALSE;
            least = fmin(least, calls->value);
            most = fmax(most, calls->value);
            for (size_t round = 0; round < calls->samples.count; round++) {
                least = fmin(least, pmb_row_sample(calls, round));
                most = fmax(most, pmb_row_sample(calls, round));
            }
        }
    }
    return least < most;
}

static void free_total(void *row)
{
    g_free(((struct pmb_row *)row)->samples.items);
    g_free(((struct pmb_row *)row)->totals.items);
    g_free(row);
}

static pmb_numbers times_calls(const struct pmb_row *row, pmb_numbers raw,
                               const struct pmb_row *calls)
{
    pmb_numbers totals = {g_new(double, raw.count), raw.count};
    for (size_t i = 0; i < raw.count; i++)
        totals.items[i] = (raw.items[i] - row->overhead) / row->divisor *
                          (i < calls->samples.count ? pmb_row_sample(calls, i) : NAN);
    return totals;
}

/* It borrows all but its lists. */
static struct pmb_row *total_of(const struct pmb_row *row, const struct pmb_row *calls)
{
    struct pmb_row *total = g_memdup2(row, sizeof *row);
    total->per = "run";
    total->divisor = 1;
    total->overhead = 0;
    total->value = row->value * calls->value;
    total->samples = times_calls(row, row->samples, calls);
    total->totals = times_calls(row, row->totals, calls);
    return total;
}

/* A cost per call says nothing where one side does the same work in fewer calls. */
static void use_totals(const struct filing *filing, struct pmb_match *match)
{
    double calls = match->contexts[PMB_OLD].calls->value;
    match->negligible.work *= calls;
    match->negligible.strays *= calls;
    match->negligible.whole *= calls;
    match->totals = g_ptr_array_new_with_free_func(free_total);
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        for (guint i = 0; i < match->rows[side]->len; i++) {
            void **row = &match->rows[side]->pdata[i];
            *row = total_of(*row, g_hash_table_lookup(filing->calls, *row));
            g_ptr_array_add(match->totals, *row);
        }
    }
}

static void filing_end(const struct filing *filing)
{
    for (guint i = filing->first; i < filing->matches->len; i++) {
        struct pmb_match *match = &g_array_index(filing->matches, struct pmb_match, i);
        if (pmb_match_comparable(match) && calls_differ(filing, match))
            use_totals(filing, match);
    }
    g_hash_table_unref(filing->places);
    g_hash_table_unref(filing->calls);
}

void pmb_matches_add_results(GArray *matches, const struct pmb_result *old, const char *old_name,
                             const struct pmb_result *new, const char *new_name)
{
    const struct filing filing = filing_begin(matches);
    file_rows(&filing, PMB_NEW, new, NULL, NULL);
    file_rows(&filing, PMB_OLD, old, old_name, new_name);
    filing_end(&filing);
}

void pmb_matches_add_runs(GArray *matches, const GPtrArray *old, const GPtrArray *new)
{
    const struct filing filing = filing_begin(matches);
    for (guint i = 0; i < new->len; i++)
        file_rows(&filing, PMB_NEW, new->pdata[i], NULL, NULL);
    for (guint i = 0; i < old->len; i++)
        file_rows(&filing, PMB_OLD, old->pdata[i], NULL, NULL);
    filing_end(&filing);
}

const struct pmb_row *pmb_match_row(const struct pmb_match *match, enum pmb_side side)
{
    return match->rows[side]->len ? match->rows[side]->pdata[0] : match->valueless[side];
}

const struct pmb_row *pmb_match_any_row(const struct pmb_match *match)
{
    const struct pmb_row *row = pmb_match_row(match, PMB_NEW);
    return row ? row : pmb_match_row(match, PMB_OLD);
}

gboolean pmb_match_comparable(const struct pmb_match *match)
{
    if (!match->rows[PMB_OLD]->len || !match->rows[PMB_NEW]->len)
        return FALSE;
    const struct pmb_row *first = pmb_match_any_row(match);
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++)
        for (guint i = 0; i < match->rows[side]->len; i++) {
            const struct pmb_row *row = match->rows[side]->pdata[i];
            if (g_strcmp0(row->unit, first->unit) || g_strcmp0(row->per, first->per))
                return FALSE;
        }
    return TRUE;
}
