/* Looks up registers and instructions in an instruction set's tables. */
#include "source/insn/isa.h"

#include "util/regex.h"

int pmb_resources_next(pmb_resources set, int from)
{
    for (int resource = from; resource < PMB_RESOURCES; resource++)
        if (PMB_HAS(set, resource))
            return resource;
    return PMB_NO_REGISTER;
}

/* From a name to 1 + resource * PMB_FORMS + form. */
static GHashTable *names_of(const struct pmb_isa *isa)
{
    static GHashTable *tables[2];
    if (tables[isa->x86])
        return tables[isa->x86];
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int code = PMB_REGISTERS * PMB_FORMS; code--;) {
        char *name = isa->spell(code / PMB_FORMS, code % PMB_FORMS);
        if (name)
            g_hash_table_insert(names, name, GINT_TO_POINTER(code + 1));
    }
    return tables[isa->x86] = names;
}

int pmb_isa_find(const struct pmb_isa *isa, const char *name, size_t length, int *form)
{
    g_autofree char *lower = g_ascii_strdown(name, (gssize)length);
    int code = GPOINTER_TO_INT(g_hash_table_lookup(names_of(isa), lower)) - 1;
    *form = code < 0 ? 0 : code % PMB_FORMS;
    return code < 0 ? PMB_NO_REGISTER : code / PMB_FORMS;
}

char *pmb_isa_describe(const struct pmb_isa *isa, pmb_resources set)
{
    GString *text = g_string_new(NULL);
    if (PMB_HAS(set, PMB_FLAGS))
        set &= ~PMB_ONLY(PMB_CARRY);
    PMB_EACH(resource, set) {
        g_autofree char *name = resource == PMB_CARRY    ? g_strdup("the carry flag")
                                : resource == PMB_FLAGS  ? g_strdup("the flags")
                                : resource == PMB_X87    ? g_strdup("the x87 stack")
                                : resource >= PMB_MEMORY ? g_strdup("memory")
                                                         : isa->spell(resource, 0);
        if (text->len)
            g_string_append(text, pmb_resources_next(set, resource + 1) < 0 ? " and " : ", ");
        g_string_append(text, name);
    }
    return g_string_free(text, FALSE);
}

static pmb_resources named(const struct pmb_isa *isa, const char *names)
{
    pmb_resources set = 0;
    g_auto(GStrv) words = g_strsplit(names ? names : "", " ", -1);
    for (char **word = words; *word; word++) {
        int form;
        int resource = g_str_equal(*word, "carry")   ? PMB_CARRY
                       : g_str_equal(*word, "flags") ? PMB_FLAGS
                       : g_str_equal(*word, "stack")
                           ? PMB_MEMORY + isa->stack_pointer
                           : pmb_isa_find(isa, *word, strlen(*word), &form);
        g_assert(resource >= 0);
        set |= PMB_ONLY(resource);
    }
    return set;
}

static const GPtrArray *patterns_of(const struct pmb_isa *isa)
{
    static GPtrArray *arrays[2];
    if (arrays[isa->x86])
        return arrays[isa->x86];
    GPtrArray *patterns = g_ptr_array_new();
    for (const struct pmb_isa_rule *rule = isa->rules; rule->pattern; rule++)
        g_ptr_array_add(patterns,
                        g_regex_new(rule->pattern, PMB_REGEX_BYTES | G_REGEX_ANCHORED, 0, NULL));
    return arrays[isa->x86] = patterns;
}

struct pmb_semantics pmb_isa_look_up(const struct pmb_isa *isa, const char *mnemonic,
                                     const char *kinds)
{
    const GPtrArray *patterns = patterns_of(isa);
    g_autofree char *signature = g_strconcat(mnemonic, " ", kinds, ".", NULL);
    struct pmb_semantics sum = {0};
    for (guint i = 0; i < patterns->len; i++) {
        const struct pmb_isa_rule *rule = &isa->rules[i];
        if (!g_regex_match(patterns->pdata[i], signature, 0, NULL))
            continue;
        sum.roles = sum.roles ? sum.roles : rule->roles;
        sum.reads |= named(isa, rule->reads);
        sum.writes |= named(isa, rule->writes);
        sum.pointers |= named(isa, rule->pointers);
        sum.traits |= rule->traits;
    }
    return sum;
}
