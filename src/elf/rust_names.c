/* Takes the hashes out of Rust's symbols, which change with a crate's version, its features and the
 * compiler. The v0 grammar is in the rustc book, under "Symbol Mangling". */
#include "elf/symbol_names.h"

#define BASE62 G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z
#define HEX G_CSET_DIGITS "abcdef"
#define LEGACY_HASH 20 /* "17h", 16 digits and "E" */
#define DEEPEST 256

struct parser {
    const char *start, *at; /* start is after the _R, where back references count from */
    GString *out;
    guint *places; /* for each offset in the symbol, the offset in `out` */
    int depth;
};

static void advance(struct parser *parser, size_t count, bool keep)
{
    for (; count > 0; count--, parser->at++) {
        parser->places[parser->at - parser->start] = (guint)parser->out->len;
        if (keep)
            g_string_append_c(parser->out, *parser->at);
    }
}

static bool take(struct parser *parser, char letter)
{
    bool found = *parser->at == letter;
    advance(parser, found, true);
    return found;
}

static bool take_digits(struct parser *parser, const char *digits, bool keep)
{
    size_t length = strspn(parser->at, digits);
    if (parser->at[length] != '_')
        return false;
    advance(parser, length + 1, keep);
    return true;
}

/* A letter and a base-62 number, if they are there. */
static bool optional(struct parser *parser, char letter, bool keep)
{
    return *parser->at != letter || take_digits(parser, BASE62, keep);
}

static bool identifier(struct parser *parser)
{
    take(parser, 'u');
    size_t digits = *parser->at == '0' ? 1 : strspn(parser->at, G_CSET_DIGITS);
    if (digits == 0 || digits > 6)
        return false;
    size_t length = *parser->at == '0' ? 0 : g_ascii_strtoull(parser->at, NULL, 10);
    advance(parser, digits, true);
    take(parser, '_');
    if (strnlen(parser->at, length) < length)
        return false;
    advance(parser, length, true);
    return true;
}

/* It is an offset in the symbol, and so depends on the length of the hashes before it. */
static bool back_reference(struct parser *parser)
{
    size_t here = (size_t)(parser->at - parser->start), offset = 0;
    size_t digits = strspn(parser->at, BASE62);
    for (size_t i = 0; i < digits && offset < here; i++)
        offset = 62 * offset + strcspn(BASE62, (char[]){parser->at[i], 0});
    offset += digits > 0;
    if (offset >= here || !take_digits(parser, BASE62, false))
        return false;
    g_string_append_printf(parser->out, "%u_", parser->places[offset]);
    return true;
}

/* What follows each tag. In a rule, p is a path, t a type, c a constant, g a generic argument and
 * d a trait; * repeats the next up to an E. The rest are in parse_step. */
static const char *const path_rules[128] = {
    ['C'] = "hi",   ['M'] = "hpt", ['X'] = "hptp", ['Y'] = "tp",
    ['N'] = "npsi", ['I'] = "p*g", ['B'] = "b",
};
static const char *const type_rules[128] = {
    ['A'] = "tc", ['S'] = "t", ['T'] = "*t",    ['R'] = "lt",   ['Q'] = "lt",
    ['P'] = "t",  ['O'] = "t", ['F'] = "fa*tt", ['D'] = "f*dl",
};
static const char *const constant_rules[128] = {
    ['p'] = "", ['B'] = "b", ['R'] = "c", ['Q'] = "c", ['A'] = "*c", ['T'] = "*c",
};

/* NOLINTBEGIN(misc-no-recursion): the grammar nests, down to DEEPEST */

static bool parse(struct parser *parser, const char *rule);

static bool parse_tagged(struct parser *parser, char kind)
{
    int tag = g_ascii_isalpha(*parser->at) ? *parser->at : 0;
    const char *rule = kind == 'c' ? constant_rules[tag] : path_rules[tag];
    if (!rule && kind == 't')
        rule = g_ascii_islower(tag) ? "" : type_rules[tag];
    if (!rule && kind == 'c' && g_ascii_islower(tag))
        rule = "x";
    return rule && take(parser, (char)tag) && parse(parser, rule);
}

static bool parse_step(struct parser *parser, char step)
{
    switch (step) {
    case 'h': /* a crate's hash, or the number of an impl block within its module */
        return optional(parser, 's', false);
    case 's': /* tells apart the closures of one function */
        return optional(parser, 's', true);
    case 'l':
        return optional(parser, 'L', true);
    case 'f': /* for<'a> */
        return optional(parser, 'G', true);
    case 'n': /* a namespace */
        return g_ascii_isalpha(*parser->at) && take(parser, *parser->at);
    case 'i':
        return identifier(parser);
    case 'b':
        return back_reference(parser);
    case 'x':
        take(parser, 'n');
        return take_digits(parser, HEX, true);
    case 'a': /* unsafe extern "ABI" */
        take(parser, 'U');
        return !take(parser, 'K') || take(parser, 'C') || identifier(parser);
    case 'g':
        return parse(parser, *parser->at == 'L' ? "l" : take(parser, 'K') ? "c" : "t");
    case 'd': {
        bool good = parse(parser, "p");
        while (good && take(parser, 'p'))
            good = parse(parser, "it");
        return good;
    }
    default:
        return parse_tagged(parser, step);
    }
}

static bool parse(struct parser *parser, const char *rule)
{
    bool good = ++parser->depth < DEEPEST;
    for (; good && *rule; rule++) {
        if (*rule != '*') {
            good = parse_step(parser, *rule);
            continue;
        }
        for (rule++; good && !take(parser, 'E');)
            good = parse_step(parser, *rule);
    }
    parser->depth--;
    return good;
}

/* NOLINTEND(misc-no-recursion) */

const char *pmb_symbol_name_unhashed(const char *name, GStringChunk *strings)
{
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return name;
    size_t length = strlen(name);
    if (g_str_has_prefix(name, "_ZN") && length > LEGACY_HASH) {
        const char *hash = name + length - LEGACY_HASH;
        if (!g_str_has_prefix(hash, "17h") || strspn(hash + 3, HEX) != 16 || hash[19] != 'E')
            return name;
        char *unhashed = g_string_chunk_insert_len(strings, name, hash - name + 1);
        unhashed[hash - name] = 'E';
        return unhashed;
    }
    if (name[1] != 'R')
        return name;
    g_autoptr(GString) out = g_string_new("_R");
    g_autofree guint *places = g_new0(guint, length);
    struct parser parser = {name + 2, name + 2, out, places, 0};
    if (!parse(&parser, "p"))
        return name;
    /* The crate that instantiated a generic function may follow, and is no part of its name. */
    size_t kept = out->len;
    if (g_ascii_isupper(*parser.at) && !parse(&parser, "p"))
        return name;
    if (*parser.at && *parser.at != '.' && *parser.at != '$')
        return name;
    g_string_append(g_string_truncate(out, kept), parser.at);
    return g_string_chunk_insert(strings, out->str);
}
