/* Reads the files that Cachegrind and Callgrind write. The second format extends the first; see
 * "Callgrind Format Specification" in Valgrind's manual. Names and positions are uncompressed. */
#include "source/valgrind/costs.h"

#define MOST_COLUMNS 32
#define TRIGGER "\ndesc: Trigger: --dump-before="
#define EVENTS "\nevents:"

/* Valgrind's last level stands right behind its L1s, as our L2 does. */
static const char *const column_names[PMB_SIM_EVENTS] = {
    [PMB_SIM_INSTRUCTIONS] = "Ir",    [PMB_SIM_LOADS] = "Dr",
    [PMB_SIM_STORES] = "Dw",          [PMB_SIM_L1D_LOAD_MISS] = "D1mr",
    [PMB_SIM_L2_LOAD_MISS] = "DLmr",  [PMB_SIM_L1D_STORE_MISS] = "D1mw",
    [PMB_SIM_L2_STORE_MISS] = "DLmw", [PMB_SIM_L1I_MISS] = "I1mr",
};

struct reader {
    struct pmb_costs *costs;
    size_t width;
    enum pmb_sim_event events[MOST_COLUMNS]; /* PMB_SIM_EVENTS for a column that we do not use */
    double *function;
    uint64_t sums[MOST_COLUMNS];
    gboolean in_call; /* the next line of counts includes a callee's, which has its own lines */
    gboolean whole;   /* the last line was the sum of those before it */
};

gboolean pmb_costs_cover(enum pmb_sim_event event)
{
    return column_names[event] != NULL;
}

struct pmb_costs *pmb_costs_new(void)
{
    struct pmb_costs *costs = g_new0(struct pmb_costs, 1);
    costs->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return costs;
}

void pmb_costs_free(struct pmb_costs *costs)
{
    g_hash_table_unref(costs->functions);
    g_free(costs);
}

static gboolean read_columns(struct reader *reader, const char *line)
{
    g_auto(GStrv) names = g_strsplit(line, " ", -1);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        if (reader->width == MOST_COLUMNS)
            return FALSE;
        enum pmb_sim_event event = 0;
        while (event < PMB_SIM_EVENTS && g_strcmp0(column_names[event], *name) != 0)
            event++;
        reader->events[reader->width++] = event;
    }
    return reader->width && reader->events[0] == PMB_SIM_INSTRUCTIONS;
}

/* Callgrind leaves out zeros at the end. */
static gboolean read_counts(const struct reader *reader, const char *text, uint64_t *counts)
{
    for (size_t i = 0; *(text += strspn(text, " ")); i++) {
        if (i == reader->width || !g_ascii_isdigit(*text))
            return FALSE;
        counts[i] = g_ascii_strtoull(text, (char **)&text, 10);
    }
    return TRUE;
}

/* Without a symbol's version, or the ending that a compiler gives to a copy or a part. */
static size_t stem_length(const char *name)
{
    static const char *const endings[] = {"@",     ".isra.",     ".constprop.", ".part.",
                                          ".cold", ".lto_priv.", ".llvm."};
    size_t length = strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        const char *ending = strstr(name, endings[i]);
        length = ending ? MIN(length, (size_t)(ending - name)) : length;
    }
    return length;
}

/* Callgrind calls code without a symbol by its address, which differs between two builds. */
static void enter_function(struct reader *reader, const char *text)
{
    const char *known = g_str_has_prefix(text, "0x") ? "???" : text;
    g_autofree char *name = g_utf8_make_valid(known, (gssize)stem_length(known));
    if ((reader->function = g_hash_table_lookup(reader->costs->functions, name)))
        return;
    reader->function = g_new0(double, PMB_SIM_EVENTS);
    g_hash_table_insert(reader->costs->functions, g_steal_pointer(&name), reader->function);
}

static gboolean add_counts(struct reader *reader, const char *line)
{
    uint64_t counts[MOST_COLUMNS] = {0};
    if (!reader->function || !read_counts(reader, line + strcspn(line, " "), counts))
        return FALSE;
    for (size_t i = 0; !reader->in_call && i < reader->width; i++) {
        reader->sums[i] += counts[i];
        if (reader->events[i] == PMB_SIM_EVENTS)
            continue;
        reader->function[reader->events[i]] += (double)counts[i];
        reader->costs->totals[reader->events[i]] += (double)counts[i];
    }
    reader->in_call = FALSE;
    return TRUE;
}

static gboolean read_line(struct reader *reader, const char *line)
{
    if (!*line)
        return TRUE;
    reader->whole = FALSE;
    if (g_ascii_isdigit(*line) || *line == '-')
        return add_counts(reader, line);
    if (g_str_has_prefix(line, "fn=")) {
        enter_function(reader, line + strlen("fn="));
    } else if (g_str_has_prefix(line, "calls=")) {
        reader->in_call = TRUE;
    } else if (g_str_has_prefix(line, "totals:") ||
               (reader->function && g_str_has_prefix(line, "summary:"))) { /* Cachegrind's */
        uint64_t counts[MOST_COLUMNS] = {0};
        reader->whole = read_counts(reader, strchr(line, ':') + 1, counts) &&
                        memcmp(counts, reader->sums, sizeof counts) == 0;
    }
    return TRUE;
}

gboolean pmb_costs_add(struct pmb_costs *costs, const char *text, char **trigger, GError **error)
{
    /* The command comes before these lines, and its arguments may hold anything. */
    const char *events = g_strrstr(text, EVENTS), *cause = g_strrstr(text, TRIGGER);
    g_autofree char *copy = g_strdup(events ? events + strlen(EVENTS) : "");
    char *rest = copy;
    struct reader reader = {.costs = costs};
    if (!read_columns(&reader, strsep(&rest, "\n")))
        return pmb_fail(error, PMB_ERROR_MEASURE, "it does not list its events");
    while (rest)
        if (!read_line(&reader, strsep(&rest, "\n")))
            return pmb_fail(error, PMB_ERROR_MEASURE, "a line of counts is malformed");
    if (!reader.whole)
        return pmb_fail(error, PMB_ERROR_MEASURE, "it does not end with the sum of its counts");
    cause = cause ? cause + strlen(TRIGGER) : NULL;
    *trigger = cause ? g_strndup(cause, strcspn(cause, "@\n")) : NULL;
    return TRUE;
}
