/* What compilers and linkers add to the names of symbols and sections. */
#include "elf/symbol_names.h"

#define UNIQUE ".__uniq."

static const struct suffix {
    const char *word;
    bool cold, derived;
} suffixes[] = {
    {"cold", .cold = true, .derived = true},
    {"part", .derived = true},
    {"isra", .derived = true},
    {"constprop", .derived = true},
    {"specialized", .derived = true},
    {"__part", .derived = true}, /* -fbasic-block-sections */
    {"eh", .derived = true},
    {"localalias", .derived = true},
    {.word = "llvm"},     /* a static function that ThinLTO exported */
    {.word = "__uniq"},   /* -funique-internal-linkage-names */
    {.word = "lto_priv"}, /* a static function that gcc's LTO renamed */
};

static const struct suffix *find_suffix(const char *word, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (strlen(suffixes[i].word) == length && memcmp(suffixes[i].word, word, length) == 0)
            return &suffixes[i];
    return NULL;
}

struct pmb_symbol_name pmb_symbol_name_parse(const char *symbol)
{
    struct pmb_symbol_name name = {.length = strlen(symbol), .stem = strlen(symbol)};
    const char *dot = NULL;
    while ((dot = memrchr(symbol, '.', name.length)) && dot > symbol) {
        const char *word = dot + 1;
        size_t length = (size_t)(symbol + name.length - word);
        const struct suffix *suffix = find_suffix(word, length);
        if (!suffix && (length == 0 || strspn(word, "0123456789") != length))
            break;
        name.cold |= suffix && suffix->cold;
        name.derived |= suffix && suffix->derived;
        name.length = (size_t)(dot - symbol);
        if (suffix && suffix->derived)
            name.stem = name.length;
    }
    return name;
}

const char *pmb_symbol_name_plain(const char *symbol, GStringChunk *strings)
{
    size_t length = pmb_symbol_name_parse(symbol).length;
    if (!symbol[length] && !strstr(symbol, UNIQUE))
        return symbol;
    char *name = g_string_chunk_insert_len(strings, symbol, (gssize)length);
    char *unique = strstr(name, UNIQUE);
    if (unique) {
        const char *rest = unique + strlen(UNIQUE);
        rest += strspn(rest, G_CSET_DIGITS);
        memmove(unique, rest, strlen(rest) + 1);
    }
    return name;
}

bool pmb_symbol_name_is_generated(const char *symbol)
{
    static const char *const prefixes[] = {"$",     ".L",        ".str",
                                           "anon.", "reltable.", "switch.table."};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(symbol, prefixes[i]))
            return true;
    return !*symbol;
}

static bool is_within(const char *section, const char *family)
{
    size_t length = strlen(family);
    return strncmp(section, family, length) == 0 && (!section[length] || section[length] == '.');
}

const char *pmb_section_family(const char *section)
{
    static const char *const families[] = {".text.hot",     ".text.unlikely", ".text.split",
                                           ".text.startup", ".text.exit",     ".text"};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (is_within(section, families[i]))
            return families[i];
    return section;
}

bool pmb_section_is_cold(const char *section)
{
    return is_within(section, ".text.unlikely") || is_within(section, ".text.split") ||
           is_within(section, ".text.cold");
}
