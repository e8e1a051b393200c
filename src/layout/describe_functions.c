/* Lists a layout's functions, and the loops that moved across cache lines. */
#include "layout/describe.h"

#include "layout/function_diff.h"
#include "stats/interval.h"

#define FETCH_BLOCK 32 /* Intel's decoded-instruction cache works in these */
#define HOT_LOOP 0.25  /* of its function's samples */

static void set_address(const char **field, const struct pmb_binary *binary, uint64_t address)
{
    g_autofree char *text =
        g_strdup_printf("0x%" G_GINT64_MODIFIER "x", pmb_binary_shown_address(binary, address));
    pmb_describe_text(field, text);
}

static void describe_place(const struct pmb_binary *binary, const struct pmb_function *function,
                           struct pmb_layout_place *place)
{
    const struct pmb_part *first = PMB_PART(function, 0);
    const struct pmb_part *owner = first->alias ? pmb_binary_part(binary, first->address) : NULL;
    pmb_describe_text(&place->section, first->section);
    pmb_describe_text(&place->alias_of, owner ? owner->function->name : NULL);
    set_address(&place->address, binary, function->address);
    place->size = (int64_t)function->size;
    for (guint i = 0; i < function->parts->len; i++) {
        const struct pmb_part *part = PMB_PART(function, i);
        if (part->cold)
            place->cold_size = MAX(place->cold_size, 0) + (int64_t)part->size;
        if (function->parts->len == 1 && strcmp(part->symbol, function->name) == 0)
            break;
        struct pmb_layout_part *out = pmb_describe_append(&pmb_layout_part_record, &place->parts);
        pmb_describe_text(&out->symbol, part->symbol);
        pmb_describe_text(&out->section, part->section);
        set_address(&out->address, binary, part->address);
        out->size = (int64_t)part->size;
    }
}

static double samples_in(const struct pmb_module *module, const struct pmb_loop_pair *loop)
{
    double samples = 0;
    for (int side = 0; side < 2; side++)
        for (uint64_t i = 0; i < loop->sides[side].size; i++)
            samples += (double)GPOINTER_TO_SIZE(g_hash_table_lookup(
                module->sides[side].addresses, GSIZE_TO_POINTER(loop->sides[side].address + i)));
    return samples;
}

static double samples_of(const struct pmb_module *module, const struct pmb_pair *pair)
{
    double samples = 0;
    for (int side = 0; side < 2; side++) {
        const struct pmb_hits *hits =
            g_hash_table_lookup(module->sides[side].functions, pair->functions[side]);
        samples += hits ? hits->total : 0;
    }
    return samples;
}

/* The loop to report: the one with most samples, or without samples the shortest that touches
 * another number of lines. */
static const struct pmb_loop_pair *loop_to_report(const struct pmb_module *module, GArray *loops,
                                                  double function_samples)
{
    const struct pmb_loop_pair *best = NULL;
    double most = HOT_LOOP * function_samples;
    for (guint i = 0; i < loops->len; i++) {
        const struct pmb_loop_pair *loop = &g_array_index(loops, struct pmb_loop_pair, i);
        if (function_samples > 0) {
            double samples = samples_in(module, loop);
            best = samples >= most ? loop : best;
            most = MAX(most, samples);
        } else if (pmb_span_blocks(loop->sides[PMB_OLD], PMB_CODE_LINE) !=
                       pmb_span_blocks(loop->sides[PMB_NEW], PMB_CODE_LINE) &&
                   (!best || loop->sides[PMB_NEW].size < best->sides[PMB_NEW].size)) {
            best = loop;
        }
    }
    return best;
}

static void list_loops(const struct pmb_module *module, GArray *loops,
                       struct pmb_layout_function *out)
{
    for (guint i = 0; i < loops->len; i++) {
        const struct pmb_span *sides = g_array_index(loops, struct pmb_loop_pair, i).sides;
        int64_t old_lines = pmb_span_blocks(sides[PMB_OLD], PMB_CODE_LINE);
        int64_t lines = pmb_span_blocks(sides[PMB_NEW], PMB_CODE_LINE);
        if (lines == old_lines)
            continue;
        struct pmb_layout_loop *loop = pmb_describe_append(&pmb_layout_loop_record, &out->loops);
        *loop = (struct pmb_layout_loop){.size = (int64_t)sides[PMB_NEW].size,
                                         .old_size = (int64_t)sides[PMB_OLD].size,
                                         .lines = lines,
                                         .old_lines = old_lines};
        set_address(&loop->address, module->sides[PMB_NEW].binary, sides[PMB_NEW].address);
        set_address(&loop->old_address, module->sides[PMB_OLD].binary, sides[PMB_OLD].address);
    }
}

static void describe_loops(const struct pmb_module *module, const struct pmb_pairing *pairing,
                           const struct pmb_pair *pair, struct pmb_layout_function *out)
{
    g_autoptr(GArray) loops = pmb_pair_loops(pairing, pair);
    list_loops(module, loops, out);
    double samples = samples_of(module, pair);
    const struct pmb_loop_pair *loop = loop_to_report(module, loops, samples);
    g_autofree char *crossing = loop ? pmb_loop_crossing(loop, PMB_CODE_LINE) : NULL;
    if (loop && !crossing)
        crossing = pmb_loop_crossing(loop, FETCH_BLOCK);
    if (!crossing)
        return;
    g_autofree char *detail =
        loops->len == 1 ? g_strdup_printf("its loop %s", crossing)
                        : g_strdup_printf("its loop at 0x%" G_GINT64_MODIFIER "x %s",
                                          pmb_binary_shown_address(module->sides[PMB_NEW].binary,
                                                                   loop->sides[PMB_NEW].address),
                                          crossing);
    pmb_describe_text(&out->detail, detail);
}

/* A pair without functions stands for the module's unnamed code. Returns NULL for what is not
 * listed: unnamed code and library functions that have no samples. */
static struct pmb_layout_function *describe_pair(const struct pmb_profiles *profiles,
                                                 const struct pmb_module *module,
                                                 const struct pmb_pair *pair,
                                                 struct pmb_layout *layout)
{
    const struct pmb_function *old = pair->functions[PMB_OLD];
    const struct pmb_function *any = pair->functions[PMB_NEW] ? pair->functions[PMB_NEW] : old;
    const struct pmb_hits *hits[2] = {NULL, NULL};
    for (int side = 0; side < 2; side++)
        if (pair->functions[side] || !any)
            hits[side] = g_hash_table_lookup(module->sides[side].functions, pair->functions[side]);
    if ((module->name || !any) && !hits[PMB_OLD] && !hits[PMB_NEW])
        return NULL;

    struct pmb_layout_function *out =
        pmb_describe_append(&pmb_layout_function_record, &layout->functions);
    pmb_describe_text(&out->name, any ? any->name : PMB_UNNAMED);
    pmb_describe_text(&out->source, any ? any->source : NULL);
    pmb_describe_text(&out->old_name, old && strcmp(old->name, any->name) != 0 ? old->name : NULL);
    pmb_describe_text(&out->old_source, old ? old->source : NULL);
    pmb_describe_text(&out->library, module->name);
    pmb_describe_text(&out->detail, pair->detail);
    pmb_describe_text(&out->matched_by, pair->matched_by);
    out->status = pair->status;
    for (int side = profiles->first_side; side < 2; side++) {
        struct pmb_layout_place *place = side == PMB_OLD ? &out->old : &out->place;
        if (pair->functions[side])
            describe_place(module->sides[side].binary, pair->functions[side], place);
        if (pair->functions[side] || !any)
            pmb_describe_cost(profiles, side, hits[side], &place->cost);
    }
    /* An ambiguous function's cost has an unknown counterpart, not one of 0. */
    if (profiles->first_side == PMB_OLD &&
        (pair->status != PMB_STATUS_AMBIGUOUS || !pair->functions[PMB_NEW] == !old))
        out->change = pmb_describe_change(&out->old.cost, &out->place.cost,
                                          profiles->sampler.period, PMB_ALPHA);
    return out;
}

static void describe_pairs(const struct pmb_profiles *profiles, const struct pmb_module *module,
                           struct pmb_layout *layout)
{
    g_autoptr(PmbPairing) pairing =
        pmb_pairing_new(module->sides[PMB_OLD].binary, module->sides[PMB_NEW].binary);
    pmb_pairing_compare(pairing);
    g_autofree int64_t *rows = g_new(int64_t, pairing->pairs->len);
    for (guint i = 0; i < pairing->pairs->len; i++) {
        const struct pmb_pair *pair = &g_array_index(pairing->pairs, struct pmb_pair, i);
        struct pmb_layout_function *out = describe_pair(profiles, module, pair, layout);
        rows[i] = out ? out - layout->functions.items : PMB_NONE;
        if (out && pair->status == PMB_STATUS_MOVED)
            describe_loops(module, pairing, pair, out);
    }
    pmb_describe_inlining(profiles, module, pairing, rows, layout);
}

static void describe_module(const struct pmb_profiles *profiles, const struct pmb_module *module,
                            struct pmb_layout *layout)
{
    bool paired = module->sides[PMB_OLD].binary && module->sides[PMB_NEW].binary;
    if (paired)
        describe_pairs(profiles, module, layout);
    bool two = profiles->first_side == PMB_OLD;
    for (int side = 0; !paired && side < 2; side++) {
        const struct pmb_binary *binary = module->sides[side].binary;
        for (guint i = 0; binary && i < binary->functions->len; i++) {
            struct pmb_pair pair = {.status = side == PMB_OLD ? PMB_STATUS_REMOVED
                                              : two           ? PMB_STATUS_ADDED
                                                              : PMB_STATUS_NONE};
            pair.functions[side] = binary->functions->pdata[i];
            describe_pair(profiles, module, &pair, layout);
        }
    }
    struct pmb_pair unnamed = {.status = two ? PMB_STATUS_AMBIGUOUS : PMB_STATUS_NONE};
    describe_pair(profiles, module, &unnamed, layout);
}

void pmb_describe_functions(const struct pmb_profiles *profiles, struct pmb_layout *layout)
{
    for (guint i = 0; i < profiles->modules->len; i++)
        describe_module(profiles, PMB_MODULE(profiles, i), layout);
}
