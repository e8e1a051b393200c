/* Recognizes references that differ between two builds although the code means the same: the bounds
 * of arrays, the linker's own symbols, and the offsets of thread-local variables. */
#include "layout/references.h"

#include "elf/sorted.h"

#define FURTHEST_OUT 256 /* bytes outside an array that a loop's base or bound may lie */

bool pmb_pair_scope_is_fixed(const struct pmb_pair_scope *scope)
{
    const struct pmb_referents *sides = scope->pairing->sides;
    return sides[PMB_OLD].binary->image->type == ET_EXEC &&
           sides[PMB_NEW].binary->image->type == ET_EXEC;
}

bool pmb_share_name(GArray *old, uint64_t old_address, GArray *new, uint64_t new_address)
{
    for (guint i = pmb_count_up_to(old, old_address); i > 0; i--) {
        const struct pmb_variable *a = &g_array_index(old, struct pmb_variable, i - 1);
        if (a->address != old_address)
            break;
        for (guint k = pmb_count_up_to(new, new_address); k > 0 && a->name; k--) {
            const struct pmb_variable *b = &g_array_index(new, struct pmb_variable, k - 1);
            if (b->address != new_address)
                break;
            if (g_strcmp0(a->name, b->name) == 0)
                return true;
        }
    }
    return false;
}

static bool any_reference(const struct pmb_pair_scope *scope,
                          bool (*test)(const struct pmb_pair_scope *, const struct pmb_reference *,
                                       const void *),
                          const void *data)
{
    for (guint p = 0; p < scope->code[PMB_OLD]->len; p++) {
        GArray *code = scope->code[PMB_OLD]->pdata[p];
        for (guint i = 0; i < code->len; i++)
            for (int k = 0; k < 2; k++)
                if (PMB_INSTRUCTION(code, i)->references[k].use != PMB_USE_NONE &&
                    test(scope, &PMB_INSTRUCTION(code, i)->references[k], data))
                    return true;
    }
    return false;
}

/* A loop runs over an array from an address in it, or from an index of minus its size up to 0. */
static bool leads_into(const struct pmb_pair_scope *scope G_GNUC_UNUSED,
                       const struct pmb_reference *reference, const void *data)
{
    const struct pmb_variable *variable = data;
    return reference->address - variable->address < variable->size ||
           (reference->use == PMB_USE_NUMBER && reference->address == -variable->size);
}

static bool is_call_of(const struct pmb_pair_scope *scope, const struct pmb_reference *reference,
                       const void *name)
{
    return reference->use != PMB_USE_NUMBER &&
           strcmp(pmb_referents_resolve(&scope->pairing->sides[PMB_OLD], reference).name, name) ==
               0;
}

static bool same_thread_local(const struct pmb_pair_scope *scope,
                              const struct pmb_reference *numbers)
{
    const struct pmb_referents *sides = scope->pairing->sides;
    struct pmb_referent old;
    struct pmb_referent new;
    if (!pmb_referents_thread_local(&sides[PMB_OLD], numbers[PMB_OLD].address, &old) ||
        !pmb_referents_thread_local(&sides[PMB_NEW], numbers[PMB_NEW].address, &new) ||
        old.offset != new.offset ||
        !pmb_share_name(sides[PMB_OLD].binary->thread_locals, old.variable->address,
                        sides[PMB_NEW].binary->thread_locals, new.variable->address))
        return false;
    for (guint p = 0; p < scope->code[PMB_OLD]->len; p++)
        if (pmb_code_reads_thread_pointer(scope->code[PMB_OLD]->pdata[p]))
            return true;
    return any_reference(scope, is_call_of, "__tls_get_addr");
}

/* The variable below or above the old address, if the new address is at the same distance from a
 * variable of the same name; else NULL. */
static const struct pmb_variable *common_neighbour(const struct pmb_pair_scope *scope,
                                                   const struct pmb_referent *referents, bool below)
{
    GArray *variables[2];
    const struct pmb_variable *found[2];
    for (int side = 0; side < 2; side++) {
        variables[side] = scope->pairing->sides[side].binary->variables;
        found[side] = below ? pmb_at_or_below(variables[side], referents[side].address - 1)
                            : pmb_above(variables[side], referents[side].address);
        if (!found[side])
            return NULL;
    }
    bool same =
        referents[0].address - found[0]->address == referents[1].address - found[1]->address &&
        pmb_share_name(variables[0], found[0]->address, variables[1], found[1]->address);
    return same ? found[PMB_OLD] : NULL;
}

/* A loop's bound or base may lie just outside its array, in whatever the linker put there. This is
 * assumed only where the addresses lead to different objects, and not to one constant whose
 * contents changed. */
static bool beside_same_array(const struct pmb_pair_scope *scope,
                              const struct pmb_referent *referents)
{
    const struct pmb_referent *old = &referents[PMB_OLD];
    const struct pmb_referent *new = &referents[PMB_NEW];
    if (old->kind == new->kind && old->kind != PMB_REFERENT_UNNAMED_DATA && old->section &&
        old->section->constant &&strcmp(old->name, new->name) == 0)
        return false;
    const struct pmb_variable *array = common_neighbour(scope, referents, true);
    if (array && old->address - array->address - array->size < FURTHEST_OUT &&
        any_reference(scope, leads_into, array))
        return true;
    bool both_starts = old->variable && new->variable && old->offset == 0 && new->offset == 0;
    bool one_variable = old->variable && new->variable &&strcmp(old->name, new->name) == 0;
    array = common_neighbour(scope, referents, false);
    return array && !both_starts && !one_variable && array->address - old->address <= FURTHEST_OUT;
}

bool pmb_references_equivalent(const struct pmb_pair_scope *scope,
                               const struct pmb_reference *references)
{
    const struct pmb_referents *sides = scope->pairing->sides;
    if (references->use == PMB_USE_NUMBER && same_thread_local(scope, references))
        return true;
    if (references->use == PMB_USE_NUMBER && !pmb_pair_scope_is_fixed(scope))
        return false;
    const struct pmb_referent referents[] = {
        pmb_referents_resolve(&sides[PMB_OLD], &references[PMB_OLD]),
        pmb_referents_resolve(&sides[PMB_NEW], &references[PMB_NEW])};
    if (referents[PMB_OLD].kind == PMB_REFERENT_IMPORT ||
        referents[PMB_NEW].kind == PMB_REFERENT_IMPORT)
        return false;
    /* The linker's own symbols, such as _end, have no size. Nor have most constants in assembly. */
    const struct pmb_section *section = referents[PMB_OLD].section;
    bool holds_constant =
        section && section->constant && g_str_has_prefix(section->name, ".rodata");
    if (!holds_constant &&
        pmb_share_name(sides[PMB_OLD].binary->labels, referents[PMB_OLD].address,
                       sides[PMB_NEW].binary->labels, referents[PMB_NEW].address))
        return true;
    return references->use != PMB_USE_ACCESS && beside_same_array(scope, referents);
}
