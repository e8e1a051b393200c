/* Gathers the comparisons of commits against one base into a history, and keeps others out. */
#include "suite/history_builder.h"

#include "suite/history_tracks.h"

/* Rows times commits. Each takes four numbers, whether or not it was measured. */
#define FIGURE_LIMIT 20000000

struct pmb_history_builder {
    GHashTable *entries; /* by position; without their rows */
    GHashTable *tracks;
    int64_t first, last;                  /* positions */
    const struct pmb_comparison *typical; /* the newest entry that has rows, or NULL */
};

struct pmb_history_builder *pmb_history_builder_new(void)
{
    struct pmb_history_builder *builder = g_new(struct pmb_history_builder, 1);
    *builder = (struct pmb_history_builder){
        .entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, pmb_document_free),
        .tracks = pmb_tracks_new(),
        .first = INT64_MAX,
        .last = INT64_MIN};
    return builder;
}

void pmb_history_builder_free(struct pmb_history_builder *builder)
{
    g_hash_table_unref(builder->entries);
    g_hash_table_unref(builder->tracks);
    g_free(builder);
}

gboolean pmb_is_history_entry(const struct pmb_comparison *comparison)
{
    return comparison->history.position != PMB_NONE && comparison->header.revision.commit &&
           comparison->old_revision.commit;
}

guint pmb_history_builder_count(const struct pmb_history_builder *builder)
{
    return g_hash_table_size(builder->entries);
}

const struct pmb_comparison *pmb_history_builder_at(const struct pmb_history_builder *builder,
                                                    int64_t position)
{
    return g_hash_table_lookup(builder->entries, &position);
}

const struct pmb_comparison *pmb_history_builder_newest(const struct pmb_history_builder *builder)
{
    return pmb_history_builder_at(builder, builder->last);
}

gboolean pmb_same_command(const char *one, const char *other)
{
    g_auto(GStrv) a = NULL, b = NULL;
    return !g_strcmp0(one, other) || (one && other && g_shell_parse_argv(one, NULL, &a, NULL) &&
                                      g_shell_parse_argv(other, NULL, &b, NULL) &&
                                      g_strv_equal((const char *const *)a, (const char *const *)b));
}

static gboolean same_suite(const struct pmb_comparison *a, const struct pmb_comparison *b)
{
    if (g_strcmp0(a->history.build, b->history.build) ||
        a->header.suite.count != b->header.suite.count)
        return FALSE;
    for (size_t i = 0; i < a->header.suite.count; i++) {
        const struct pmb_suite_entry *own = &a->header.suite.items[i];
        const struct pmb_suite_entry *other = pmb_document_suite_entry(&b->header, own->name);
        if (!other || !pmb_same_command(own->command, other->command))
            return FALSE;
    }
    return TRUE;
}

static const char *cpu_of(const struct pmb_machine_info *machine)
{
    return machine->cpu ? machine->cpu : "an unknown CPU";
}

bool pmb_history_builder_check_machine(const struct pmb_history_builder *builder,
                                       const struct pmb_machine_info *machine,
                                       struct pmb_error *error)
{
    const struct pmb_machine_info *known =
        builder->typical ? &builder->typical->header.machine : machine;
    if (!g_strcmp0(known->cpu, machine->cpu) && !g_strcmp0(known->cpu_id, machine->cpu_id) &&
        known->emulated == machine->emulated)
        return true;
    return pmb_error_set(
        error, PMB_ERROR_INPUT, "the history is of another machine: %s (%s%s), not %s (%s%s)",
        cpu_of(known), known->cpu_id ? known->cpu_id : "no id", known->emulated ? ", emulated" : "",
        cpu_of(machine), machine->cpu_id ? machine->cpu_id : "no id",
        machine->emulated ? ", emulated" : "");
}

bool pmb_history_builder_check_span(const struct pmb_history_builder *builder, int64_t first,
                                    int64_t last, struct pmb_error *error)
{
    return (first > -PMB_HISTORY_LIMIT && last < PMB_HISTORY_LIMIT &&
            MAX(last, builder->last) - MIN(first, builder->first) < PMB_HISTORY_LIMIT) ||
           pmb_error_set(error, PMB_ERROR_INPUT,
                         "the history would span more than the limit of %d commits",
                         PMB_HISTORY_LIMIT);
}

static bool check_entry(const struct pmb_history_builder *builder,
                        const struct pmb_comparison *entry, struct pmb_error *error)
{
    int64_t position = entry->history.position;
    if (!pmb_is_history_entry(entry))
        return pmb_error_set(error, PMB_ERROR_INPUT, "pmubench history did not save it");
    if (!pmb_history_builder_check_span(builder, position, position, error))
        return false;
    const struct pmb_comparison *known = pmb_history_builder_newest(builder);
    const struct pmb_comparison *rival = pmb_history_builder_at(builder, position);
    if (known && !g_str_equal(known->old_revision.commit, entry->old_revision.commit))
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "it is of another history: its base is " PMB_ID ", not " PMB_ID,
                             entry->old_revision.commit, known->old_revision.commit);
    if (known && !same_suite(known, entry))
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "it is of another history: its build or benchmarks differ");
    if (known && g_strcmp0(known->history.compiler, entry->history.compiler))
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "it is of another history: its compiler or flags differ");
    if (rival)
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "the history already has the commit " PMB_ID " in its place",
                             rival->header.revision.commit);
    size_t span = (size_t)(MAX(position, builder->last) - MIN(position, builder->first) + 1);
    if (span * MAX(g_hash_table_size(builder->tracks), entry->rows.count) > FIGURE_LIMIT)
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "the history's rows times its commits pass the limit of %d",
                             FIGURE_LIMIT);
    return !entry->rows.count ||
           pmb_history_builder_check_machine(builder, &entry->header.machine, error);
}

static void drop_rows(struct pmb_comparison *entry)
{
    for (size_t i = 0; i < entry->rows.count; i++)
        pmb_record_clear(&pmb_change_record, &entry->rows.items[i]);
    g_clear_pointer(&entry->rows.items, free);
    entry->rows.count = 0;
}

bool pmb_history_builder_add(struct pmb_history_builder *builder, struct pmb_comparison *entry,
                             struct pmb_error *error)
{
    if (!check_entry(builder, entry, error)) {
        pmb_document_free(entry);
        return false;
    }
    int64_t position = entry->history.position;
    if (entry->rows.count && (!builder->typical || position > builder->typical->history.position))
        builder->typical = entry;
    builder->first = MIN(builder->first, position);
    builder->last = MAX(builder->last, position);
    pmb_tracks_add(builder->tracks, entry);
    drop_rows(entry);
    g_hash_table_insert(builder->entries, &entry->history.position, entry);
    return true;
}

/* `open` has the gap of each benchmark, and of the build as "", that the last commit was in. */
static void add_gap(struct pmb_history *history, GHashTable *open, const char *benchmark,
                    const char *reason)
{
    int64_t index = (int64_t)history->commits.count - 1;
    const char *key = benchmark ? benchmark : "";
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(open, key));
    if (number && history->gaps.items[number - 1].last == index - 1) {
        history->gaps.items[number - 1].last = index;
        return;
    }
    pmb_need_memory(pmb_record_append(&pmb_gap_record, &history->gaps,
                                      &(struct pmb_gap){index, index, benchmark, reason}));
    g_hash_table_insert(open, (char *)key, GSIZE_TO_POINTER(history->gaps.count));
}

static void add_gaps(struct pmb_history *history, GHashTable *open,
                     const struct pmb_document *entry)
{
    if (pmb_history_build_failure(entry)) {
        add_gap(history, open, NULL, pmb_history_build_failure(entry));
        return;
    }
    for (size_t i = 0; i < entry->suite.count; i++) {
        const struct pmb_suite_entry *benchmark = &entry->suite.items[i];
        if (pmb_suite_entry_failed(benchmark))
            add_gap(history, open, benchmark->name, benchmark->reason);
    }
}

const char *pmb_history_build_failure(const struct pmb_document *entry)
{
    for (size_t i = 0; i < entry->failures.count; i++)
        if (g_str_equal(entry->failures.items[i].code, PMB_BUILD_FAILED))
            return entry->failures.items[i].message;
    return NULL;
}

static void add_commits(struct pmb_history *history, const struct pmb_history_builder *builder,
                        const struct pmb_machine_info *machine)
{
    g_autoptr(GHashTable) open = g_hash_table_new(g_str_hash, g_str_equal);
    size_t elsewhere = 0;
    for (int64_t position = builder->first; position <= builder->last; position++) {
        const struct pmb_document *entry = (const void *)pmb_history_builder_at(builder, position);
        struct pmb_history_commit commit = {0};
        if (entry)
            commit = (struct pmb_history_commit){entry->revision, entry->date};
        pmb_need_memory(pmb_record_append(&pmb_history_commit_record, &history->commits, &commit));
        history->header.partial |= !entry;
        if (!entry)
            continue;
        add_gaps(history, open, entry);
        elsewhere += entry->machine.cpu && (g_strcmp0(entry->machine.host, machine->host) ||
                                            g_strcmp0(entry->machine.kernel, machine->kernel));
    }
    if (elsewhere)
        pmb_say(&history->header.notes, "other-host", NULL,
                "%zu of the commits were measured on another host or kernel than the newest, with "
                "the same model of CPU; confirm a step there with pmubench bisect",
                elsewhere);
}

/* The notes of one code and benchmark, as the newest commit that has one words it. */
struct remark {
    const struct pmb_message *message;
    const struct pmb_document *newest, *oldest;
    size_t commits;
};

static void count_remark(GPtrArray *remarks, GHashTable *known, const struct pmb_document *entry,
                         const struct pmb_message *message)
{
    g_autofree char *key = g_strjoin("\n", message->code, message->benchmark, NULL);
    struct remark *remark = g_hash_table_lookup(known, key);
    if (!remark) {
        remark = g_memdup2(&(struct remark){.message = message, .newest = entry}, sizeof *remark);
        g_ptr_array_add(remarks, remark);
        g_hash_table_insert(known, g_steal_pointer(&key), remark);
    }
    remark->commits += remark->oldest != entry;
    remark->oldest = entry;
}

/* What holds only at some commits, such as that a benchmark's script differs from the base's, may
 * be the cause of a step. */
static void add_notes(struct pmb_history *history, const struct pmb_history_builder *builder)
{
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t measured = 0;
    for (int64_t position = builder->last; position >= builder->first; position--) {
        const struct pmb_document *entry = (const void *)pmb_history_builder_at(builder, position);
        if (!entry)
            continue;
        measured += entry->machine.cpu != NULL;
        for (size_t i = 0; i < entry->notes.count; i++)
            count_remark(remarks, known, entry, &entry->notes.items[i]);
        for (size_t i = 0; i < entry->failures.count; i++)
            if (g_str_equal(entry->failures.items[i].code, PMB_NO_WORK))
                count_remark(remarks, known, entry, &entry->failures.items[i]);
    }
    for (guint i = 0; i < remarks->len; i++) {
        const struct remark *remark = remarks->pdata[i];
        g_autofree char *where =
            remark->commits >= measured ? g_strdup("")
            : remark->commits == 1
                ? g_strdup_printf("at " PMB_ID ": ", remark->newest->revision.commit)
                : g_strdup_printf("at %zu commits from " PMB_ID " to " PMB_ID ": ", remark->commits,
                                  remark->oldest->revision.commit, remark->newest->revision.commit);
        pmb_say(&history->header.notes, remark->message->code, remark->message->benchmark, "%s%s",
                where, remark->message->message);
    }
}

struct pmb_history *pmb_history_builder_finish(const struct pmb_history_builder *builder,
                                               double threshold)
{
    const struct pmb_comparison *typical =
        builder->typical ? builder->typical : pmb_history_builder_newest(builder);
    const struct pmb_document *from = &typical->header;
    struct pmb_history *history = pmb_document_new(&pmb_history_type);
    pmb_need_memory(
        history && pmb_document_set_machine(&history->header, &from->machine) &&
        pmb_document_set_command(&history->header, from->tool.command) &&
        pmb_record_set_text(&history->header.date, from->date) &&
        pmb_record_copy(&pmb_revision_info_record, &history->base, &typical->old_revision));
    for (size_t i = 0; i < typical->events.count; i++)
        pmb_need_memory(
            pmb_record_append(&pmb_event_info_record, &history->events, &typical->events.items[i]));
    add_notes(history, builder);
    add_commits(history, builder, &from->machine);
    pmb_tracks_finish(builder->tracks, history, builder->first, threshold);
    return history;
}
