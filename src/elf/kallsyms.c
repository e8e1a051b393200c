/* Reads /proc/kallsyms. A line is "ADDRESS TYPE NAME", and "\t[MODULE]" if it is in one. The lines
 * are not all in order, and give no sizes. */
#include "elf/kallsyms.h"

#include "elf/sorted.h"
#include "event/sysfs.h"
#include "perf/cause.h"
#include "result/profile.h"

#include <inttypes.h>

#define PATH "/proc/kallsyms"
#define PAGE 4096
#define LONGEST_FUNCTION (256 << 10)

enum rank { /* among the symbols of one address */
    NO_FUNCTION,
    WEAK,
    LOCAL,
    GLOBAL,
};

struct line {
    struct pmb_kernel_symbol symbol;
    enum rank rank;
};

/* The linker script's marks have the type of functions. Where no function starts too, what follows
 * one is padding, or code that has no symbol. */
static gboolean is_section_mark(const char *name)
{
    static const char *const endings[] = {"text", "text_start", "text_end", "text_begin"};
    for (size_t i = 0; *name == '_' && i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i]) && (i > 0 || !strchr(name + 1, '_')))
            return TRUE;
    return g_str_equal(name, "__init_begin");
}

static enum rank rank_of(char type, const char *name)
{
    if (!strchr("TtWw", type) || is_section_mark(name))
        return NO_FUNCTION;
    return type == 'T' ? GLOBAL : type == 't' ? LOCAL : WEAK;
}

/* Cuts `text` up. */
static gboolean parse_line(char *text, GStringChunk *strings, struct line *line)
{
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    char *rest = text + digits;
    if (digits == 0 || digits > 16 || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return FALSE;
    char *name = rest + 3, *module = name + strcspn(name, "\t \r");
    if (*module)
        *module++ = '\0';
    module[strcspn(module, "\t \r")] = '\0';
    uint64_t address = g_ascii_strtoull(text, NULL, 16);
    /* Arm's mapping symbols and the assembler's labels lie inside functions. */
    if (address == 0 || !*name || *name == '$' || *name == '.')
        return FALSE;
    const char *library = g_string_chunk_insert_const(strings, *module == '[' ? module : PMB_LINUX);
    *line = (struct line){{address, .name = name, .library = library}, rank_of(rest[1], name)};
    return TRUE;
}

/* As perf chooses, so that the two give one name. */
static gboolean is_better(const struct line *line, const struct line *other)
{
    const char *a = line->symbol.name, *b = other->symbol.name;
    if (line->rank != other->rank)
        return line->rank > other->rank;
    if (strspn(a, "_") != strspn(b, "_"))
        return strspn(a, "_") < strspn(b, "_");
    return strlen(a) > strlen(b);
}

/* A function reaches to the next symbol of its module. The last is only sure of its page, and so is
 * generated code, between whose pieces may lie others that are not listed. */
static uint64_t size_of(const struct pmb_kernel_symbol *symbol, const struct line *next)
{
    uint64_t room = next ? next->symbol.address - symbol->address : UINT64_MAX;
    gboolean generated =
        g_str_equal(symbol->library, "[bpf]") || g_str_has_prefix(symbol->library, "[__builtin__");
    if (next && next->symbol.library == symbol->library && !generated && room <= LONGEST_FUNCTION)
        return room;
    return MIN(room, PAGE - symbol->address % PAGE);
}

static void keep_functions(struct pmb_kallsyms *kallsyms, const struct line *line,
                           const struct line *end)
{
    while (line < end) {
        const struct line *best = line;
        for (; line < end && line->symbol.address == best->symbol.address; line++)
            best = is_better(line, best) ? line : best;
        if (best->rank == NO_FUNCTION)
            continue;
        struct pmb_kernel_symbol symbol = best->symbol;
        symbol.size = size_of(&symbol, line < end ? line : NULL);
        /* f.cold and f.isra.0 are f. */
        symbol.name = g_string_chunk_insert_len(kallsyms->strings, symbol.name,
                                                (gssize)strcspn(symbol.name, "."));
        g_array_append_val(kallsyms->symbols, symbol);
    }
}

struct pmb_kallsyms *pmb_kallsyms_parse(const char *text)
{
    struct pmb_kallsyms *kallsyms = g_new0(struct pmb_kallsyms, 1);
    kallsyms->symbols = g_array_new(FALSE, FALSE, sizeof(struct pmb_kernel_symbol));
    kallsyms->strings = g_string_chunk_new(1 << 16);
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    struct line line;
    for (char *rest = copy; rest;)
        if (parse_line(strsep(&rest, "\n"), kallsyms->strings, &line))
            g_array_append_val(lines, line);
    pmb_sort_by_address(lines);
    const struct line *first = (const struct line *)(void *)lines->data;
    if (lines->len)
        keep_functions(kallsyms, first, first + lines->len);
    return kallsyms;
}

/* By kallsyms_show_value() in Linux. */
char *pmb_kallsyms_explain_zeros(int64_t kptr_restrict, int64_t paranoid)
{
    const char *also = paranoid > 1 ? " kernel.perf_event_paranoid=1" : "";
    if (kptr_restrict > 0)
        return g_strdup_printf("kernel.kptr_restrict is %" PRId64 ", which hides their addresses "
                               "from %s; run: sudo sysctl kernel.kptr_restrict=0%s",
                               kptr_restrict,
                               kptr_restrict == 1 ? "all who lack CAP_SYSLOG" : "everyone", also);
    if (paranoid > 1)
        return g_strdup_printf("kernel.perf_event_paranoid is %" PRId64 ", which hides their "
                               "addresses from all who lack CAP_SYSLOG; run: sudo sysctl%s",
                               paranoid, also);
    return g_strdup(PATH " gives no addresses, though the sysctls allow it; run outside the "
                         "container or sandbox");
}

struct pmb_kallsyms *pmb_kallsyms_read(void)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    g_file_get_contents(PATH, &text, NULL, &error);
    struct pmb_kallsyms *kallsyms = pmb_kallsyms_parse(text ? text : "");
    if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        kallsyms->problem = g_strdup("there is no " PATH "; boot a Linux with CONFIG_KALLSYMS");
    else if (!text || !*text)
        kallsyms->problem = g_strdup_printf("%s; run outside the container or sandbox",
                                            error ? error->message : PATH " is empty");
    else if (kallsyms->symbols->len == 0)
        kallsyms->problem = pmb_kallsyms_explain_zeros(
            pmb_sysfs_number("/proc/sys/kernel/kptr_restrict"), pmb_paranoid());
    return kallsyms;
}

void pmb_kallsyms_free(struct pmb_kallsyms *kallsyms)
{
    if (!kallsyms)
        return;
    g_array_unref(kallsyms->symbols);
    g_string_chunk_free(kallsyms->strings);
    g_free(kallsyms->problem);
    g_free(kallsyms);
}

const struct pmb_kernel_symbol *pmb_kallsyms_find(const struct pmb_kallsyms *kallsyms,
                                                  uint64_t address)
{
    const struct pmb_kernel_symbol *symbol = pmb_at_or_below(kallsyms->symbols, address);
    return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}
