/* Gathers the documents of a suite's benchmarks into one. */
#include "suite/merge.h"

#include "suite/benchmark.h"
#include "util/nearest.h"

#define NAMES_SHOWN 3

/* Appends a copy of an item, with the benchmark at `member` put under `name`. */
#define APPEND_UNDER(record, list, item, member, name)                                             \
    do {                                                                                           \
        g_autofree char *renamed = under(name, (item).member);                                     \
        (item).member = renamed;                                                                   \
        pmb_need_memory(pmb_record_append(&(record), &(list), &(item)));                           \
    } while (0)

static char *under(const char *name, const char *benchmark)
{
    if (!benchmark || pmb_suite_owns(name, benchmark))
        return g_strdup(benchmark ? benchmark : name);
    return g_strconcat(name, "/", benchmark, NULL);
}

struct pmb_suite_entry *pmb_merge_entry(struct pmb_document *document,
                                        const struct pmb_benchmark *benchmark,
                                        const struct pmb_suite_settings *settings)
{
    struct pmb_rules rules = pmb_benchmark_rules(benchmark, settings);
    struct pmb_suite_entry entry;
    pmb_record_init(&pmb_suite_entry_record, &entry);
    entry.name = benchmark->name;
    entry.command = benchmark->command;
    entry.threshold = rules.threshold;
    entry.gate = (pmb_texts){(const char **)rules.gate, rules.gate ? g_strv_length(rules.gate) : 0};
    pmb_need_memory(pmb_record_append(&pmb_suite_entry_record, &document->suite, &entry));
    return &document->suite.items[document->suite.count - 1];
}

void pmb_merge_messages(pmb_messages *into, const pmb_messages *from, const char *name)
{
    for (size_t i = 0; i < from->count; i++) {
        struct pmb_message message = from->items[i];
        APPEND_UNDER(pmb_message_record, *into, message, benchmark, name);
    }
}

/* A benchmark that is not pinned, or pinned elsewhere, leaves the suite without one CPU. */
static void merge_header(struct pmb_document *into, const struct pmb_document *part,
                         const char *name)
{
    if (!into->machine.arch)
        pmb_need_memory(pmb_document_set_machine(into, &part->machine));
    else if (into->machine.pinned_cpu != part->machine.pinned_cpu)
        into->machine.pinned_cpu = PMB_NONE;
    into->partial |= part->partial;
    pmb_merge_messages(&into->notes, &part->notes, name);
    pmb_merge_messages(&into->findings, &part->findings, name);
}

static const struct pmb_event_info *find_event(const struct pmb_event_info *events, size_t count,
                                               const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(events[i].name, name))
            return &events[i];
    return NULL;
}

/* Where benchmarks differ in their simulators, only their entries say which they had. */
static void merge_simulation(struct pmb_document *document, struct pmb_simulation_info *into,
                             const struct pmb_simulation_info *part)
{
    const struct pmb_record *record = &pmb_simulation_info_record;
    struct pmb_suite_entry *entry = &document->suite.items[document->suite.count - 1];
    if (!part->engine)
        return;
    json_decref(entry->simulation);
    entry->simulation = pmb_record_to_json(record, part);
    g_autoptr(json_t) known = pmb_record_to_json(record, into);
    gboolean mixed = into->engine && !json_equal(known, entry->simulation);
    pmb_record_clear(record, into);
    pmb_need_memory(mixed ? pmb_record_set_text(&into->engine, "several simulators")
                          : pmb_record_copy(record, into, part));
}

/* Each benchmark's passes follow those of the one before. */
void pmb_merge_result(struct pmb_result *into, const struct pmb_result *part, const char *name)
{
    int64_t first_pass = (int64_t)into->passes.count;
    merge_header(&into->header, &part->header, name);
    merge_simulation(&into->header, &into->simulation, &part->simulation);
    for (size_t i = 0; i < part->passes.count; i++)
        pmb_need_memory(
            pmb_record_append(&pmb_pass_info_record, &into->passes, &part->passes.items[i]));
    for (size_t i = 0; i < part->events.count; i++) {
        struct pmb_event_info event = part->events.items[i];
        event.pass += event.pass == PMB_NONE ? 0 : first_pass;
        if (!find_event(into->events.items, into->events.count, event.name))
            pmb_need_memory(pmb_record_append(&pmb_event_info_record, &into->events, &event));
    }
    for (size_t i = 0; i < part->states.count; i++) {
        struct pmb_state state = part->states.items[i];
        APPEND_UNDER(pmb_state_record, into->states, state, benchmark, name);
    }
    for (size_t i = 0; i < part->rows.count; i++) {
        struct pmb_row row = part->rows.items[i];
        row.pass += row.pass == PMB_NONE ? 0 : first_pass;
        APPEND_UNDER(pmb_row_record, into->rows, row, key.benchmark, name);
    }
}

void pmb_merge_comparison(struct pmb_comparison *into, const struct pmb_comparison *part,
                          const char *name)
{
    merge_header(&into->header, &part->header, name);
    merge_simulation(&into->header, &into->simulation, &part->simulation);
    for (size_t i = 0; i < part->events.count; i++)
        if (!find_event(into->events.items, into->events.count, part->events.items[i].name))
            pmb_need_memory(
                pmb_record_append(&pmb_event_info_record, &into->events, &part->events.items[i]));
    for (size_t i = 0; i < part->rows.count; i++) {
        struct pmb_change row = part->rows.items[i];
        g_autofree char *old = under(name, row.old_benchmark);
        row.old_benchmark = old;
        APPEND_UNDER(pmb_change_record, into->rows, row, key.benchmark, name);
    }
    for (size_t i = 0; i < part->unmatched.count; i++) {
        struct pmb_unmatched row = part->unmatched.items[i];
        APPEND_UNDER(pmb_unmatched_record, into->unmatched, row, key.benchmark, name);
    }
}

/* The sections that have the message at `first`, whose repeats it marks in `said`. */
static GPtrArray *gather(const struct pmb_document *document, const pmb_messages *messages,
                         size_t first, gboolean *said)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = first; i < messages->count; i++) {
        if (!g_str_equal(messages->items[i].message, messages->items[first].message))
            continue;
        const struct pmb_suite_entry *entry =
            pmb_document_suite_entry(document, messages->items[i].benchmark);
        said[i] = TRUE;
        if (entry && !g_ptr_array_find(names, entry->name, NULL))
            g_ptr_array_add(names, (void *)entry->name);
    }
    return names;
}

static gboolean starts_with_name(const char *text, const char *name)
{
    return g_str_has_prefix(text, name) && strchr(":,/", text[strlen(name)]);
}

static void say_once(const struct pmb_document *document, pmb_messages *messages)
{
    pmb_messages old = *messages;
    *messages = (pmb_messages){0};
    g_autofree gboolean *said = g_new0(gboolean, old.count);
    for (size_t i = 0; i < old.count; i++) {
        const struct pmb_message *message = &old.items[i];
        if (said[i])
            continue;
        g_autoptr(GPtrArray) names = gather(document, &old, i, said);
        g_autofree char *prefix = pmb_list_some(names, NAMES_SHOWN);
        gboolean bare =
            !names->len || (names->len > 1 ? names->len == document->suite.count
                                           : starts_with_name(message->message, prefix));
        pmb_say(messages, message->code, names->len > 1 ? NULL : message->benchmark, "%s%s%s",
                bare ? "" : prefix, bare ? "" : ": ", message->message);
    }
    pmb_messages_clear(&old);
}

gboolean pmb_merge_finish(struct pmb_document *document, size_t rows, GError **error)
{
    if (document->partial && !rows)
        return pmb_fail(error, PMB_ERROR_INTERRUPTED,
                        "interrupted before the first round ended; nothing was saved");
    say_once(document, &document->notes);
    say_once(document, &document->findings);
    say_once(document, &document->failures);
    return TRUE;
}
