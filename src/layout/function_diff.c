/* Compares the code of paired functions, instruction by instruction. */
#include "layout/function_diff.h"

#include "layout/references.h"

#define MOST_TRIES 100000 /* of other partners, for the functions of one name */

struct difference {
    enum pmb_likeness likeness;
    char *detail;
};

static GPtrArray *decode(const struct pmb_pairing *pairing, const struct pmb_pair *pair, int side,
                         uint64_t *padding)
{
    const struct pmb_function *function = pair->functions[side];
    GPtrArray *code = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < function->parts->len; i++)
        g_ptr_array_add(
            code, pmb_referents_decode(&pairing->sides[side], PMB_PART(function, i), padding));
    return code;
}

static void record(struct difference *difference, enum pmb_likeness likeness,
                   const struct pmb_part *part, uint64_t address, const char *what)
{
    difference->likeness = likeness;
    g_free(difference->detail);
    difference->detail = g_strdup_printf("at %s+0x%" G_GINT64_MODIFIER "x: %s",
                                         part == PMB_PART(part->function, 0) ? "" : part->symbol,
                                         address - part->address, what);
}

static void compare_forms(const struct pmb_pair_scope *scope, guint index,
                          struct difference *difference)
{
    GArray *old = scope->code[PMB_OLD]->pdata[index];
    GArray *new = scope->code[PMB_NEW]->pdata[index];
    const struct pmb_part *part = PMB_PART(scope->pair->functions[PMB_NEW], index);
    guint i = 0;
    while (i < old->len &&
           i < new->len &&memcmp(PMB_INSTRUCTION(old, i)->form, PMB_INSTRUCTION(new, i)->form,
                                 sizeof PMB_INSTRUCTION(old, i)->form) ==
               0)
        i++;
    if (i < old->len || i < new->len)
        record(difference, PMB_UNLIKE, part,
               i < new->len ? PMB_INSTRUCTION(new, i)->address : part->address + part->size,
               "other instructions");
}

static void compare_references(const struct pmb_pair_scope *scope, guint index,
                               struct difference *difference)
{
    GArray *old = scope->code[PMB_OLD]->pdata[index];
    GArray *new = scope->code[PMB_NEW]->pdata[index];
    for (guint i = 0; i < new->len && difference->likeness != PMB_UNLIKE; i++) {
        const struct pmb_instruction *instruction = PMB_INSTRUCTION(new, i);
        for (int k = 0; k < 2; k++) {
            const struct pmb_reference references[] = {PMB_INSTRUCTION(old, i)->references[k],
                                                       instruction->references[k]};
            enum pmb_likeness likeness =
                pmb_references_compare(scope, references, instruction->flow);
            if (likeness <= difference->likeness)
                continue;
            g_autofree char *what =
                likeness == PMB_UNLIKE
                    ? pmb_references_explain(scope, references)
                    : g_strdup("the same instructions, but what they refer to has no symbol");
            record(difference, likeness, PMB_PART(scope->pair->functions[PMB_NEW], index),
                   instruction->address, what);
        }
    }
}

static struct difference compare_code(const struct pmb_pair_scope *scope)
{
    struct difference difference = {PMB_ALIKE, NULL};
    guint count = scope->code[PMB_NEW]->len;
    if (count != scope->code[PMB_OLD]->len)
        return (struct difference){PMB_UNLIKE, g_strdup_printf("compiled into %u part%s, not %u",
                                                               count, count == 1 ? "" : "s",
                                                               scope->code[PMB_OLD]->len)};
    for (guint i = 0; i < count && difference.likeness != PMB_UNLIKE; i++)
        compare_forms(scope, i, &difference);
    for (guint i = 0; i < count && difference.likeness != PMB_UNLIKE; i++)
        compare_references(scope, i, &difference);
    return difference;
}

static bool in_same_place(const struct pmb_pairing *pairing, const struct pmb_pair *pair)
{
    for (guint i = 0; i < pair->functions[PMB_NEW]->parts->len; i++) {
        const struct pmb_part *old = PMB_PART(pair->functions[PMB_OLD], i);
        const struct pmb_part *new = PMB_PART(pair->functions[PMB_NEW], i);
        if (old->size != new->size || strcmp(old->section, new->section) != 0 ||
            pmb_binary_shown_address(pairing->sides[PMB_OLD].binary, old->address) !=
                pmb_binary_shown_address(pairing->sides[PMB_NEW].binary, new->address))
            return false;
    }
    return true;
}

static void compare_pair(struct pmb_pairing *pairing, struct pmb_pair *pair, GHashTable *tables)
{
    uint64_t padding[] = {0, 0};
    g_autoptr(GPtrArray) old = decode(pairing, pair, PMB_OLD, &padding[PMB_OLD]);
    g_autoptr(GPtrArray) new = decode(pairing, pair, PMB_NEW, &padding[PMB_NEW]);
    struct difference difference =
        compare_code(&(struct pmb_pair_scope){pairing, pair, {old, new}, tables});
    if (difference.likeness != PMB_ALIKE) {
        pair->status =
            difference.likeness == PMB_UNLIKE ? PMB_STATUS_CHANGED : PMB_STATUS_AMBIGUOUS;
        pair->detail = g_string_chunk_insert(pairing->strings, difference.detail);
    } else if (padding[PMB_OLD] != padding[PMB_NEW]) {
        pair->status = PMB_STATUS_MOVED;
        pair->detail = "its alignment padding differs";
    } else {
        pair->status = in_same_place(pairing, pair) ? PMB_STATUS_SAME : PMB_STATUS_MOVED;
        pair->detail = NULL;
    }
    g_free(difference.detail);
}

static bool is_mismatched(const struct pmb_pair *pair)
{
    return g_strcmp0(pair->matched_by, "order") == 0 && !pmb_pair_is_unchanged(pair);
}

/* Gives `pair` the old function of `other`, and the reverse, if that leaves `pair` unchanged. */
static void try_swap(struct pmb_pairing *pairing, struct pmb_pair *pair, struct pmb_pair *other,
                     GHashTable *tables)
{
    struct pmb_pair trial = *pair;
    trial.functions[PMB_OLD] = other->functions[PMB_OLD];
    compare_pair(pairing, &trial, tables);
    if (!pmb_pair_is_unchanged(&trial))
        return;
    guint *index = pairing->index[PMB_OLD];
    guint place = index[pair->functions[PMB_OLD]->index];
    index[pair->functions[PMB_OLD]->index] = index[other->functions[PMB_OLD]->index];
    index[other->functions[PMB_OLD]->index] = place;
    other->functions[PMB_OLD] = pair->functions[PMB_OLD];
    *pair = trial;
    compare_pair(pairing, other, tables);
}

/* Instances of a generic Rust function may differ only in which instances of another they call, and
 * lie in the order of their hashes. */
static void mend_order(struct pmb_pairing *pairing, GHashTable *tables)
{
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < pairing->pairs->len; i++) {
        struct pmb_pair *pair = &g_array_index(pairing->pairs, struct pmb_pair, i);
        const struct pmb_function *function = pair->functions[PMB_NEW];
        if (!is_mismatched(pair) || !pmb_function_is_rust(function))
            continue;
        if (!g_hash_table_contains(by_key, function->key))
            g_hash_table_insert(by_key, (char *)function->key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_key, function->key), pair);
    }
    GHashTableIter iterator;
    void *value = NULL;
    g_hash_table_iter_init(&iterator, by_key);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const GPtrArray *pairs = value;
        guint tries = 0;
        for (guint i = 0; i < pairs->len; i++)
            for (guint k = 0; k < pairs->len && is_mismatched(pairs->pdata[i]); k++)
                if (k != i && is_mismatched(pairs->pdata[k]) && tries++ < MOST_TRIES)
                    try_swap(pairing, pairs->pdata[i], pairs->pdata[k], tables);
    }
}

void pmb_pairing_compare(struct pmb_pairing *pairing)
{
    g_autoptr(GHashTable) tables = pmb_pair_scope_tables_new();
    for (guint i = 0; i < pairing->pairs->len; i++) {
        struct pmb_pair *pair = &g_array_index(pairing->pairs, struct pmb_pair, i);
        if (pair->status != PMB_STATUS_NONE)
            continue;
        if (pairing->sides[PMB_OLD].binary == pairing->sides[PMB_NEW].binary)
            pair->status = PMB_STATUS_SAME;
        else
            compare_pair(pairing, pair, tables);
    }
    mend_order(pairing, tables);
}

static struct pmb_span span_of(GArray *code, struct pmb_loop loop)
{
    uint64_t start = PMB_INSTRUCTION(code, loop.first)->address;
    const struct pmb_instruction *last = PMB_INSTRUCTION(code, loop.last);
    return (struct pmb_span){start, last->address + last->length - start};
}

GArray *pmb_pair_loops(const struct pmb_pairing *pairing, const struct pmb_pair *pair)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct pmb_loop_pair));
    g_autoptr(GPtrArray) old = decode(pairing, pair, PMB_OLD, NULL);
    g_autoptr(GPtrArray) new = decode(pairing, pair, PMB_NEW, NULL);
    for (guint p = 0; p < new->len; p++) {
        g_autoptr(GArray) loops = pmb_code_inner_loops(new->pdata[p]);
        for (guint i = 0; i < loops->len; i++) {
            struct pmb_loop loop = g_array_index(loops, struct pmb_loop, i);
            struct pmb_loop_pair both = {
                {span_of(old->pdata[p], loop), span_of(new->pdata[p], loop)}};
            g_array_append_val(pairs, both);
        }
    }
    return pairs;
}

int64_t pmb_span_blocks(struct pmb_span span, uint64_t block)
{
    return (int64_t)((span.address + span.size - 1) / block - span.address / block + 1);
}

char *pmb_loop_crossing(const struct pmb_loop_pair *loop, uint64_t block)
{
    int old = (int)pmb_span_blocks(loop->sides[PMB_OLD], block) - 1;
    int new = (int)pmb_span_blocks(loop->sides[PMB_NEW], block) - 1;
    if (old == new)
        return NULL;
    if (old + new == 1)
        return g_strdup_printf("%s crosses a %d-byte boundary", new ? "now" : "no longer",
                               (int)block);
    return g_strdup_printf("now crosses %d %d-byte boundar%s, not %d", new, (int)block,
                           new == 1 ? "y" : "ies", old);
}
