/* What reports call rows, machines and results. */
#include "report/rows/labels.h"

#include "report/rows/text.h"
#include "result/instruction.h"
#include "result/survey.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

gboolean pmb_param_applies(const struct pmb_param *param, const struct pmb_key *key)
{
    return (key->variant && !pmb_key_is_instruction(key) && !pmb_key_is_survey_figure(key)) ||
           param->user || json_object_get(key->params, param->name);
}

char *pmb_label_case(const struct pmb_key *key)
{
    GString *name = g_string_new(key->benchmark);
    size_t count = 0;
    /* As in a row's identity, only an absent stride is the default one. */
    struct pmb_param *params = pmb_params_list(key->params, 0, &count);
    pmb_need_memory(params);
    for (const struct pmb_param *param = params; param < params + count; param++) {
        if (pmb_param_is_default(param, 0))
            continue;
        g_string_append_printf(name, "/%s%s:", param->user ? "args." : "", param->name);
        if (param->text)
            g_string_append(name, param->text);
        else
            g_string_append_printf(name, "%.17g", param->number);
    }
    free(params);
    if (key->variant)
        g_string_append_printf(name, "/%s", key->variant);
    if (key->variant || !g_str_equal(key->phase, "main"))
        g_string_append_printf(name, "/%s", key->phase);
    if (key->thread != PMB_NONE)
        g_string_append_printf(name, "/thread:%" PRId64, key->thread);
    return g_string_free(name, FALSE);
}

char *pmb_label_event(const struct pmb_key *key)
{
    return g_strconcat(key->event, pmb_mode_suffixes[key->mode], NULL);
}

char *pmb_label_per(const struct pmb_key *key, const char *per)
{
    const json_t *stride = json_object_get(key->params, "stride");
    gboolean strided = stride && !g_strcmp0(per, "line") && g_str_equal(key->phase, "main");
    return strided ? pmb_format_size(json_number_value(stride)) : g_strdup(per);
}

char *pmb_label_unit(const struct pmb_key *key, const char *unit, const char *per)
{
    g_autofree char *each = pmb_label_per(key, per);
    return g_strjoin("/", unit ? unit : "events", each, NULL);
}

char *pmb_label_machine(const struct pmb_machine_info *machine)
{
    GString *text = g_string_new(machine->cpu ? machine->cpu : "unknown CPU");
    if (machine->emulated)
        g_string_append(text, ", emulated");
    else if (machine->hypervisor)
        g_string_append_printf(text, ", virtual (%s)", machine->hypervisor);
    if (machine->pmu)
        g_string_append_printf(text, ", PMU %s", machine->pmu);
    else if (machine->cpu)
        g_string_append(text, ", no PMU");
    if (machine->kernel)
        g_string_append_printf(text, ", %s%s", g_ascii_isdigit(*machine->kernel) ? "Linux " : "",
                               machine->kernel);
    return g_string_free(text, FALSE);
}

char *pmb_label_simulation(const struct pmb_simulation_info *simulation)
{
    GString *text = g_string_new("simulated");
    if (simulation->engine)
        g_string_append_printf(text, " by %s", simulation->engine);
    if (simulation->version)
        g_string_append_printf(text, " %s", simulation->version);
    if (simulation->kernel)
        g_string_append_printf(text, " with Linux %s", simulation->kernel);
    for (size_t i = 0; i < simulation->model.count; i++) {
        const struct pmb_model_info *cache = &simulation->model.items[i];
        g_autofree char *size = cache->size > 0 ? pmb_format_size((double)cache->size) : NULL;
        if (size)
            g_string_append_printf(text, "%s %s %s", i ? "," : ";", cache->name, size);
    }
    return g_string_free(text, FALSE);
}

char *pmb_label_revision(const struct pmb_revision_info *revision)
{
    g_autofree char *id =
        revision->commit
            ? g_utf8_substring(revision->commit, 0, MIN(g_utf8_strlen(revision->commit, -1), 10))
            : NULL;
    return g_strconcat(id, revision->dirty ? "-dirty" : "", NULL);
}

char *pmb_label_cache(const struct pmb_cache_info *cache)
{
    gboolean split = cache->type && !g_str_equal(cache->type, "unified");
    return g_strdup_printf("L%" PRId64 "%.1s", cache->level, split ? cache->type : "");
}

char *pmb_label_command(const struct pmb_tool_info *tool)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < tool->command.count; i++) {
        const char *word = tool->command.items[i] ? tool->command.items[i] : "";
        gboolean plain =
            *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_")];
        g_autofree char *quoted = plain ? g_strdup(word) : g_shell_quote(word);
        pmb_text_join(text, " ", "%s", quoted);
    }
    return g_string_free(text, FALSE);
}

static gboolean are_one_experiment(const struct pmb_result *const *results, size_t count)
{
    const struct pmb_machine_info *first = &results[0]->header.machine;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (size_t n = 0; n < count && count > 1; n++) {
        const struct pmb_machine_info *machine = &results[n]->header.machine;
        if (g_strcmp0(machine->host, first->host) || g_strcmp0(machine->cpu, first->cpu) ||
            g_strcmp0(machine->kernel, first->kernel) || machine->emulated != first->emulated)
            return FALSE;
        for (size_t i = 0; i < results[n]->rows.count; i++) {
            char *identity = pmb_key_identity(&results[n]->rows.items[i].key);
            pmb_need_memory(identity);
            if (!g_hash_table_add(seen, identity))
                return FALSE;
        }
    }
    return TRUE;
}

enum label_kind {
    BY_HOST,
    BY_CPU,
    BY_STEM,
    BY_PATH,
    BY_NUMBER,
};

static char *label(enum label_kind kind, const struct pmb_document *document, const char *file,
                   size_t index)
{
    if (kind == BY_HOST || kind == BY_CPU)
        return g_strdup(kind == BY_HOST ? document->machine.host : document->machine.cpu);
    if (kind == BY_NUMBER)
        return g_strdup_printf("result %zu", index + 1);
    if (kind == BY_PATH || !file)
        return g_strdup(file);
    char *stem = g_path_get_basename(file);
    if (g_str_has_suffix(stem, ".json"))
        *strrchr(stem, '.') = '\0';
    return stem;
}

GStrv pmb_label_documents(const struct pmb_document *const *documents, size_t count,
                          const char *const *files)
{
    gboolean one = documents[0]->type == &pmb_result_type &&
                   are_one_experiment((const void *)documents, count);
    for (enum label_kind kind = BY_HOST;; kind++) {
        g_auto(GStrv) labels = g_new0(char *, count + 1);
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        size_t i = 0;
        for (; i < count; i++) {
            size_t from = one ? 0 : i;
            labels[i] = label(kind, documents[from], files ? files[from] : NULL, from);
            if (!labels[i] || !*labels[i] || (!g_hash_table_add(seen, labels[i]) && !one))
                break;
        }
        if (i == count)
            return g_steal_pointer(&labels);
    }
}
