/* pmubench list. Each subject is gathered as JSON objects, of which the table shows some keys. */
#include "cli/lookups.h"
#include "kernel/builtin.h"
#include "perf/arm_events.h"
#include "perf/cause.h"
#include "report/render/listing.h"
#include "report/rows/text.h"
#include "source/kernel/cycles.h"
#include "util/nearest.h"

#include <fnmatch.h>
#include <math.h>

struct query {
    const struct pmb_options *options;
    char *pattern; /* for fnmatch; NULL for everything */
    json_t *items;
};

static gboolean matches(const struct query *query, const char *name, const char *description)
{
    return !query->pattern || fnmatch(query->pattern, name, FNM_CASEFOLD) == 0 ||
           (description && fnmatch(query->pattern, description, FNM_CASEFOLD) == 0);
}

static json_t *kernel_to_json(const struct pmb_kernel *kernel)
{
    static const char *const answers[] = {NULL, "instructions", "loads", "stores", "branches"};
    json_t *known = json_object();
    for (int i = PMB_KNOWN_INSTRUCTIONS; i <= PMB_KNOWN_BRANCHES; i++)
        json_object_set_new(known, answers[i],
                            isnan(kernel->known[i]) ? json_null() : json_real(kernel->known[i]));
    const struct pmb_kernel_param *param = &kernel->param;
    g_autofree char *range = param->name
                                 ? g_strdup_printf("%s=%" G_GINT64_FORMAT "..%" G_GINT64_FORMAT,
                                                   param->name, param->least, param->most)
                                 : NULL;
    return json_pack("{ss ss? ss? sb ss ss? so}", "name", kernel->name, "description",
                     kernel->summary, "isa", kernel->isa, "available", kernel->runnable, "variants",
                     kernel->variants ? kernel->variants : "NoInit,LoadInit,StoreInit", "param",
                     range, "known", known);
}

static gboolean gather_kernels(struct query *query, GError **error)
{
    (void)error;
    g_autoptr(GPtrArray) kernels = pmb_builtin_list(FALSE, FALSE);
    for (guint i = 0; i < kernels->len; i++) {
        const struct pmb_kernel *kernel = kernels->pdata[i];
        if (matches(query, kernel->name, kernel->summary))
            json_array_append_new(query->items, kernel_to_json(kernel));
    }
    return TRUE;
}

struct walk {
    const struct query *query;
    struct pmb_names *names;
    GHashTable *seen;
    json_t *last_tracepoint;
    uint64_t arm_listed;
};

/* An event is available if it opens and runs, in user mode where it has one, and the core has it.
 */
static json_t *try_event(const struct walk *walk, const char *name)
{
    struct pmb_names *names = walk->names;
    g_auto(pmb_events) events = {0};
    struct pmb_error error;
    struct pmb_cause cause = {0};
    if (!pmb_resolver_add(&names->resolver, &events, name, &error))
        return json_pack("{ss ss}", "code", "invalid", "message", error.message);
    if (events.count == 1 && events.items->kind == PMB_EVENT_ESTIMATED) {
        g_autoptr(PmbMachine) machine = pmb_machine_new(-1, NULL);
        struct pmb_reason reason =
            pmb_cycles_calibrate(&(struct pmb_ruler){0}, NULL, machine && machine->info.emulated);
        cause.code = reason.code;
        g_strlcpy(cause.message, reason.code ? reason.message : "", sizeof cause.message);
    } else if (events.count == 1 && events.items->kind != PMB_EVENT_CPU_TIME) {
        enum pmb_mode mode = events.items->modes[PMB_MODE_ALL] ? PMB_MODE_ALL : PMB_MODE_USER;
        cause = pmb_counter_try(&(struct pmb_counter){events.items, mode}, NULL);
        if (!cause.code && pmb_arm_lacks(&names->target, walk->arm_listed, events.items, NULL))
            cause = (struct pmb_cause){.code = "unsupported", .message = PMB_ARM_LACKS};
    }
    return cause.code ? json_pack("{ss ss}", "code", cause.code, "message", cause.message)
                      : json_null();
}

static void add_event(const struct pmb_name *name, void *data)
{
    struct walk *walk = data;
    const struct query *query = walk->query;
    /* Closing a tracepoint takes Linux tens of milliseconds and there are thousands: they are
     * listed only on a search, and one trial stands for all. */
    gboolean tracepoint = g_str_equal(name->origin, "tracepoint");
    if ((tracepoint && !query->pattern) || !matches(query, name->name, name->description) ||
        !g_hash_table_add(walk->seen, g_ascii_strdown(name->name, -1)))
        return;
    gboolean tried = !query->options->model && !query->options->names_only &&
                     !g_str_equal(name->origin, PMB_SIMULATED);
    json_t *reason = !tried                                ? json_null()
                     : tracepoint && walk->last_tracepoint ? json_incref(walk->last_tracepoint)
                                                           : try_event(walk, name->name);
    walk->last_tracepoint = tracepoint ? reason : NULL;
    json_array_append_new(query->items,
                          json_pack("{ss ss ss? so so}", "name", name->name, "origin", name->origin,
                                    "description", name->description, "available",
                                    tried ? json_boolean(json_is_null(reason)) : json_null(),
                                    "reason", reason));
}

/* Those that are available, then those that were not tried, then the rest. */
static void put_available_first(json_t *items)
{
    const json_t *const order[] = {json_true(), json_null(), json_false()};
    g_autoptr(json_t) all = json_copy(items);
    json_array_clear(items);
    for (size_t k = 0; k < G_N_ELEMENTS(order); k++)
        for (size_t i = 0; i < json_array_size(all); i++)
            if (json_object_get(json_array_get(all, i), "available") == order[k])
                json_array_append(items, json_array_get(all, i));
}

static gboolean gather_events(struct query *query, GError **error)
{
    g_autoptr(PmbNames) names = pmb_lookup_names(query->options, query->options->model, error);
    if (!names)
        return FALSE;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct walk walk = {query, names, seen, NULL, pmb_arm_listed(&names->target)};
    pmb_resolver_each(&names->resolver, add_event, &walk);
    put_available_first(query->items);
    g_autofree char *advice = query->options->names_only ? NULL : pmb_names_advice(names);
    if (advice)
        fprintf(stderr, "pmubench: note: %s\n", advice);
    return TRUE;
}

static json_t *row_names(const struct pmb_set_row *rows, size_t count,
                         const struct pmb_model *model)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        if (pmb_set_row_case(&rows[i], model))
            json_array_append_new(
                list, json_string(rows[i].name ? rows[i].name : rows[i].otherwise.event));
    return list;
}

static gboolean gather_sets(struct query *query, GError **error)
{
    g_autoptr(PmbNames) names = pmb_lookup_names(query->options, query->options->model, error);
    g_auto(GStrv) all = pmb_set_names();
    for (char **name = all; names && *name; name++) {
        g_autoptr(PmbSet) set = pmb_set_load(*name, names->models, error);
        if (!set)
            return FALSE;
        if (matches(query, *name, set->summary))
            json_array_append_new(
                query->items,
                json_pack("{ss ss? so so}", "name", *name, "description", set->summary, "events",
                          row_names(set->events.items, set->events.count, names->model), "metrics",
                          row_names(set->metrics.items, set->metrics.count, names->model)));
    }
    return names != NULL;
}

static gboolean gather_cpus(struct query *query, GError **error)
{
    g_autoptr(PmbNames) names = pmb_lookup_names(query->options, NULL, error);
    for (size_t i = 0; names && i < names->models->models.count; i++) {
        const struct pmb_model *model = &names->models->models.items[i];
        json_t *groups = json_array();
        for (size_t j = 0; j < model->groups.count; j++)
            json_array_append_new(groups, json_string(model->groups.items[j]));
        g_autoptr(json_t) item =
            json_pack("{ss ss so sb}", "name", model->name, "description", model->summary, "groups",
                      groups, "here", model == names->model);
        if (matches(query, model->name, model->summary))
            json_array_append(query->items, item);
    }
    return names != NULL;
}

static const char *const subject_names[] = {"kernels", "events", "sets", "cpus", NULL};
static const struct subject {
    gboolean (*gather)(struct query *query, GError **error);
    const char *columns[6]; /* keys of an item, which are also the headings */
} subjects[] = {
    {gather_kernels, {"name", "isa", "available", "variants", "param", "description"}},
    {gather_events, {"name", "origin", "available", "description"}},
    {gather_sets, {"name", "description"}},
    {gather_cpus, {"name", "here", "groups", "description"}},
};

static char *cell_text(const json_t *value)
{
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "yes" : "no");
    GString *text = g_string_new(json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        pmb_text_join(text, ", ", "%s", json_string_value(json_array_get(value, i)));
    return g_string_free(text, FALSE);
}

static void print_table(const struct query *query, const struct subject *subject)
{
    const char *const *keys = subject->columns;
    g_autoptr(PmbView) listing =
        pmb_listing_new(keys[0], keys[1], keys[2], keys[3], keys[4], keys[5], NULL);
    g_autoptr(GHashTable) reasons = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(query->items); i++) {
        const json_t *item = json_array_get(query->items, i),
                     *reason = json_object_get(item, "reason");
        char *cells[G_N_ELEMENTS(subject->columns)] = {0};
        for (size_t j = 0; j < G_N_ELEMENTS(cells) && keys[j]; j++)
            cells[j] = cell_text(json_object_get(item, keys[j]));
        pmb_listing_add(listing, cells[0], cells[1], cells[2], cells[3], cells[4], cells[5]);
        for (size_t j = 0; j < G_N_ELEMENTS(cells); j++)
            g_free(cells[j]);
        const char *code = json_string_value(json_object_get(reason, "code"));
        if (code && g_hash_table_add(reasons, (char *)code))
            fprintf(stderr, "pmubench: note: not available: %s\n",
                    json_string_value(json_object_get(reason, "message")));
    }
    pmb_table_format.write_view(listing, stdout, &query->options->report);
}

static void print(const struct query *query, const struct subject *subject)
{
    if (query->options->names_only)
        for (size_t i = 0; i < json_array_size(query->items); i++)
            puts(json_string_value(json_object_get(json_array_get(query->items, i), "name")));
    else if (query->options->report.format == &pmb_json_format)
        pmb_lookup_print_json(json_incref(query->items));
    else if (json_array_size(query->items))
        print_table(query, subject);
    else
        fputs("pmubench: note: nothing matches\n", stderr);
}

static int run(const struct pmb_options *options, GError **error)
{
    char **operands = options->operands;
    if (!pmb_lookup_check_format(options, error))
        return PMB_ERROR_INPUT;
    if (!operands[0])
        return pmb_fail(error, PMB_ERROR_INPUT, "say what to list: kernels, events, sets or cpus");
    int index = pmb_choose("list", operands[0], subject_names, error);
    if (index < 0)
        return PMB_ERROR_INPUT;
    /* Words may stand anywhere, in their order; a colon matches a dot too. */
    g_autofree char *words = g_strstrip(g_strdelimit(g_strjoinv("*", operands + 1), ":", '?'));
    g_autofree char *pattern = *words ? g_strconcat("*", words, "*", NULL) : NULL;
    g_autoptr(json_t) items = json_array();
    struct query query = {options, pattern, items};
    if (!subjects[index].gather(&query, error))
        return PMB_ERROR_INPUT;
    print(&query, &subjects[index]);
    return PMB_EXIT_DONE;
}

const struct pmb_subcommand pmb_subcommand_list = {
    .name = "list",
    .arguments = "kernels|events|sets|cpus [PATTERN]",
    .summary = "List or search the kernels, events, event sets and CPU models",
    .examples = "  pmubench list kernels\n"
                "  pmubench list events fault\n"
                "  pmubench list events --model skylake 'L2_RQSTS.*'\n"
                "  pmubench list sets --format json\n",
    .scope = PMB_FOR_LIST,
    .run = run,
};
