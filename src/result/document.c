/* Makes, reads, writes and frees documents, and defines the header that they share. */
#include "result/document.h"

#include "result/jsonfile.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct pmb_field tool_fields[] = {
    PMB_FIELD(struct pmb_tool_info, version, TEXT),
    PMB_FIELD(struct pmb_tool_info, command, TEXTS),
    {0},
};
const struct pmb_record pmb_tool_info_record = {sizeof(struct pmb_tool_info), tool_fields};

static const struct pmb_field cache_fields[] = {
    PMB_FIELD(struct pmb_cache_info, level, INTEGER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_cache_info, type, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_cache_info, size, INTEGER),
    {0},
};
const struct pmb_record pmb_cache_info_record = {sizeof(struct pmb_cache_info), cache_fields};

static const struct pmb_field machine_fields[] = {
    PMB_FIELD(struct pmb_machine_info, cpu, TEXT),
    PMB_FIELD(struct pmb_machine_info, cpu_id, TEXT),
    PMB_FIELD(struct pmb_machine_info, arch, TEXT),
    PMB_FIELD(struct pmb_machine_info, pmu, TEXT),
    PMB_FIELD(struct pmb_machine_info, host, TEXT),
    PMB_FIELD(struct pmb_machine_info, kernel, TEXT),
    PMB_FIELD(struct pmb_machine_info, hypervisor, TEXT),
    PMB_FIELD(struct pmb_machine_info, emulated, BOOLEAN),
    PMB_FIELD(struct pmb_machine_info, line_size, INTEGER),
    PMB_FIELD(struct pmb_machine_info, page_size, INTEGER),
    PMB_FIELD(struct pmb_machine_info, huge_page_size, INTEGER),
    PMB_FIELD(struct pmb_machine_info, cpus, INTEGER),
    PMB_FIELD(struct pmb_machine_info, pinned_cpu, INTEGER),
    PMB_FIELD(struct pmb_machine_info, caches, RECORDS, .record = &pmb_cache_info_record),
    PMB_FIELD(struct pmb_machine_info, governor, TEXT),
    PMB_FIELD(struct pmb_machine_info, thp, TEXT),
    PMB_FIELD(struct pmb_machine_info, paranoid, INTEGER),
    {0},
};
const struct pmb_record pmb_machine_info_record = {sizeof(struct pmb_machine_info), machine_fields};

static const struct pmb_field message_fields[] = {
    PMB_FIELD(struct pmb_message, code, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_message, benchmark, TEXT),
    PMB_FIELD(struct pmb_message, message, TEXT, .flags = PMB_REQUIRED),
    {0},
};
const struct pmb_record pmb_message_record = {sizeof(struct pmb_message), message_fields};

static const struct pmb_field revision_fields[] = {
    PMB_FIELD(struct pmb_revision_info, commit, TEXT),
    PMB_FIELD(struct pmb_revision_info, subject, TEXT),
    PMB_FIELD(struct pmb_revision_info, date, TEXT),
    PMB_FIELD(struct pmb_revision_info, dirty, BOOLEAN),
    {0},
};
const struct pmb_record pmb_revision_info_record = {sizeof(struct pmb_revision_info),
                                                    revision_fields};

const char *const pmb_suite_outcome_names[] = {
    "measured",     "regressed", "failed",  "old-failed", "undecided", "skipped",
    "inconclusive", "new",       "removed", "improved",   "unchanged", NULL};

static const struct pmb_field suite_entry_fields[] = {
    PMB_FIELD(struct pmb_suite_entry, name, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_suite_entry, command, TEXT),
    PMB_FIELD(struct pmb_suite_entry, threshold, NUMBER),
    PMB_FIELD(struct pmb_suite_entry, fine_threshold, NUMBER, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_suite_entry, gate, TEXTS),
    PMB_FIELD(struct pmb_suite_entry, outcome, ENUM, .names = pmb_suite_outcome_names),
    PMB_FIELD(struct pmb_suite_entry, added, BOOLEAN, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_suite_entry, ruled_out, NUMBER, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_suite_entry, reason, TEXT, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_suite_entry, simulation, OBJECT, .flags = PMB_SPARSE),
    {0},
};
const struct pmb_record pmb_suite_entry_record = {sizeof(struct pmb_suite_entry),
                                                  suite_entry_fields};

bool pmb_suite_owns(const char *name, const char *benchmark)
{
    size_t length = strlen(name);
    return benchmark && strncmp(benchmark, name, length) == 0 &&
           (!benchmark[length] || benchmark[length] == '/');
}

const struct pmb_suite_entry *pmb_document_suite_entry(const struct pmb_document *document,
                                                       const char *benchmark)
{
    for (size_t i = 0; i < document->suite.count; i++)
        if (pmb_suite_owns(document->suite.items[i].name, benchmark))
            return &document->suite.items[i];
    return NULL;
}

void *pmb_document_new(const struct pmb_document_type *type)
{
    char date[32];
    time_t now = time(NULL);
    struct tm utc;
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    struct pmb_document *document = malloc(type->record->size);
    if (!document)
        return NULL;
    pmb_record_init(type->record, document);
    document->type = type;
    if (pmb_record_set_text(&document->tool.version, PACKAGE_VERSION) &&
        pmb_record_set_text(&document->date, date))
        return document;
    pmb_document_free(document);
    return NULL;
}

void pmb_document_free(void *document)
{
    if (document)
        pmb_record_clear(((struct pmb_document *)document)->type->record, document);
    free(document);
}

bool pmb_json_is_document(const json_t *json, const struct pmb_document_type *type)
{
    const char *format = json_string_value(json_object_get(json, "format"));
    return format && strcmp(format, type->format) == 0;
}

void *pmb_document_from_json(const json_t *json, const struct pmb_document_type *type,
                             struct pmb_error *error)
{
    if (!pmb_json_check_format(json, type->format, type->version, error))
        return NULL;
    struct pmb_document *document = malloc(type->record->size);
    if (!document) {
        pmb_error_no_memory(error);
        return NULL;
    }
    bool read = pmb_record_from_json(type->record, document, json, error);
    document->type = type;
    if (read && type->check(document, error))
        return document;
    pmb_document_free(document);
    return NULL;
}

bool pmb_document_write(const struct pmb_document *document, FILE *stream, struct pmb_error *error)
{
    const struct pmb_document_type *type = document->type;
    return pmb_record_write(type->record, document, type->format, type->version, stream, error);
}

bool pmb_document_set_command(struct pmb_document *document, pmb_texts command)
{
    pmb_record_clear(&pmb_tool_info_record, &document->tool);
    return pmb_record_copy(&pmb_tool_info_record, &document->tool,
                           &(struct pmb_tool_info){PACKAGE_VERSION, command});
}

bool pmb_document_set_machine(struct pmb_document *document, const struct pmb_machine_info *machine)
{
    pmb_record_clear(&pmb_machine_info_record, &document->machine);
    return pmb_record_copy(&pmb_machine_info_record, &document->machine, machine);
}

void pmb_messages_clear(pmb_messages *list)
{
    for (size_t i = 0; i < list->count; i++)
        pmb_record_clear(&pmb_message_record, &list->items[i]);
    free(list->items);
    *list = (pmb_messages){0};
}

bool pmb_messages_add(pmb_messages *list, const char *code, const char *benchmark,
                      const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        return false;
    bool added =
        pmb_record_append(&pmb_message_record, list, &(struct pmb_message){code, benchmark, text});
    free(text);
    return added;
}
