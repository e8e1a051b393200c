/* Puts into words how two references differ. */
#include "layout/references.h"

#define QUOTED 24 /* characters of a string */

static char *describe(const struct pmb_pair_scope *scope, int side,
                      const struct pmb_reference *reference, size_t skipped)
{
    struct pmb_referent referent = pmb_referents_resolve(&scope->pairing->sides[side], reference);
    if (reference->use == PMB_USE_NONE)
        return g_strdup("a constant");
    if (referent.kind == PMB_REFERENT_NOWHERE ||
        (reference->use == PMB_USE_NUMBER && !pmb_pair_scope_is_fixed(scope)))
        return g_strdup_printf("%" G_GINT64_FORMAT, (gint64)reference->address);
    if (referent.kind == PMB_REFERENT_CONSTANT) {
        const char *text = pmb_referents_text(&scope->pairing->sides[side], referent.address);
        if (!text || !*text || reference->use == PMB_USE_ACCESS)
            return g_strdup("a constant");
        text += skipped;
        g_autofree char *start = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), QUOTED));
        g_autofree char *escaped = g_strescape(start, NULL);
        return g_strdup_printf("\"%s%s%s\"", skipped ? "..." : "", escaped,
                               strcmp(start, text) ? "..." : "");
    }
    if (referent.kind == PMB_REFERENT_UNNAMED_CODE || referent.kind == PMB_REFERENT_UNNAMED_DATA)
        return g_strdup(referent.kind == PMB_REFERENT_UNNAMED_CODE ? "unnamed code"
                                                                   : "unnamed data");
    return referent.offset
               ? g_strdup_printf("%s%+" G_GINT64_FORMAT, referent.name, (gint64)referent.offset)
               : g_strdup(referent.name);
}

/* The bytes of two long strings to leave out, so that their first difference is shown. */
static size_t common_start(const struct pmb_pair_scope *scope,
                           const struct pmb_reference *references)
{
    const char *texts[2];
    for (int side = 0; side < 2; side++) {
        const struct pmb_referents *referents = &scope->pairing->sides[side];
        texts[side] = pmb_referents_text(
            referents, pmb_referents_resolve(referents, &references[side]).address);
        if (!texts[side])
            return 0;
    }
    size_t length = 0;
    while (texts[0][length] && texts[0][length] == texts[1][length])
        length++;
    if (length < QUOTED)
        return 0;
    return (size_t)(g_utf8_find_prev_char(texts[0], texts[0] + length - QUOTED / 2) - texts[0]);
}

char *pmb_references_explain(const struct pmb_pair_scope *scope,
                             const struct pmb_reference *references)
{
    size_t skipped = common_start(scope, references);
    g_autofree char *old = describe(scope, PMB_OLD, &references[PMB_OLD], skipped);
    g_autofree char *new = describe(scope, PMB_NEW, &references[PMB_NEW], skipped);
    const char *verb = references[PMB_NEW].use == PMB_USE_CONTROL ? "goes to" : "uses";
    return strcmp(old, new) == 0 ? g_strdup_printf("%s %s, which differs", verb, new)
                                 : g_strdup_printf("%s %s, not %s", verb, new, old);
}
