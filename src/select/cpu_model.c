/* The CPU models that event sets tell apart. */
#include "select/cpu_model.h"

#include "result/jsonfile.h"
#include "util/files.h"
#include "util/nearest.h"
#include "util/regex.h"

#include <linux/perf_event.h>

static const struct pmb_field model_fields[] = {
    PMB_FIELD(struct pmb_model, name, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_model, summary, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_model, groups, TEXTS),
    PMB_FIELD(struct pmb_model, ids, TEXTS, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_model, example, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_model, pmu, TEXT),
    PMB_FIELD(struct pmb_model, last_revision, INTEGER),
    PMB_FIELD(struct pmb_model, libpfm, TEXT),
    {0},
};
static const struct pmb_record model_record = {sizeof(struct pmb_model), model_fields};
static const struct pmb_field models_fields[] = {
    PMB_FIELD(struct pmb_models, models, RECORDS, .flags = PMB_REQUIRED, .record = &model_record),
    {0},
};
static const struct pmb_record models_record = {sizeof(struct pmb_models), models_fields};

struct pmb_models *pmb_models_load(GError **error)
{
    g_autofree char *path = pmb_data_path("events/cpu/models.json");
    g_autoptr(PmbModels) models = g_new0(PmbModels, 1);
    struct pmb_error cause;
    g_autoptr(json_t) document = pmb_json_load(path, &cause);
    if (document && pmb_record_from_json(&models_record, models, document, &cause))
        return g_steal_pointer(&models);
    pmb_fail(error, PMB_ERROR_MEASURE,
             "pmubench's event data is missing or damaged (%s); install it again, or set "
             "PMUBENCH_DATA to the folder that holds events/",
             cause.message);
    return NULL;
}

void pmb_models_free(struct pmb_models *models)
{
    if (models)
        pmb_record_clear(&models_record, models);
    g_free(models);
}

gboolean pmb_cpu_id_matches(const char *pattern, const char *cpu_id)
{
    /* Compiling dominates, and most patterns already differ in their literal start. */
    size_t literal = strchr(pattern, '|') && !strchr(pattern, '(') ? 0 : strcspn(pattern, "([.\\");
    if (!strpbrk(pattern, "?*{") && g_ascii_strncasecmp(pattern, cpu_id, literal) != 0)
        return FALSE;
    g_autofree char *anchored = g_strdup_printf("^(?:%s)(?:-|$)", pattern);
    return g_regex_match_simple(anchored, cpu_id, G_REGEX_CASELESS | PMB_REGEX_BYTES, 0);
}

static gboolean fits(const struct pmb_model *model, const struct pmb_target *target)
{
    if ((model->pmu && !g_str_equal(model->pmu, target->pmu)) ||
        (model->last_revision != PMB_NONE && target->revision > model->last_revision))
        return FALSE;
    for (size_t i = 0; i < model->ids.count; i++)
        if (pmb_cpu_id_matches(model->ids.items[i], target->cpu_id))
            return TRUE;
    return FALSE;
}

const struct pmb_model *pmb_models_match(const struct pmb_models *models,
                                         const struct pmb_target *target)
{
    for (size_t i = 0; i < models->models.count; i++)
        if (fits(&models->models.items[i], target))
            return &models->models.items[i];
    return NULL;
}

gboolean pmb_model_is(const struct pmb_model *model, const char *name)
{
    for (size_t i = 0; i < model->groups.count; i++)
        if (g_ascii_strcasecmp(model->groups.items[i], name) == 0)
            return TRUE;
    return g_ascii_strcasecmp(model->name, name) == 0;
}

static GPtrArray *list_names(const struct pmb_models *models)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < models->models.count; i++)
        g_ptr_array_add(names, (char *)models->models.items[i].name);
    g_ptr_array_add(names, NULL);
    return names;
}

gboolean pmb_models_check_name(const struct pmb_models *models, const char *name, GError **error)
{
    for (size_t i = 0; i < models->models.count; i++)
        if (pmb_model_is(&models->models.items[i], name))
            return TRUE;
    g_autoptr(GPtrArray) names = list_names(models);
    g_autofree char *nearest = pmb_nearest(name, (const char *const *)names->pdata);
    return pmb_fail(error, PMB_ERROR_INPUT, "unknown CPU model '%s'%s", name,
                    *nearest ? nearest : "; pmubench list cpus shows them");
}

gboolean pmb_models_target(const struct pmb_models *models, const char *name,
                           struct pmb_target *target, GError **error)
{
    g_autoptr(GPtrArray) names = list_names(models);
    int index = pmb_choose("CPU model", name, (const char *const *)names->pdata, error);
    if (index < 0)
        return FALSE;
    const struct pmb_model *model = &models->models.items[index];
    *target = (struct pmb_target){
        .root = "",
        .type = PERF_TYPE_RAW,
        .revision = model->last_revision == PMB_NONE ? G_MAXINT : (int)model->last_revision,
        .pfm = model->libpfm ? model->libpfm : "",
        .imagined = true};
    g_strlcpy(target->pmu, model->pmu ? model->pmu : "", sizeof target->pmu);
    pmb_target_set_id(target, model->example);
    return TRUE;
}
