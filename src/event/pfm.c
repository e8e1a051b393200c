/* Events by the names in libpfm4's tables. libpfm reads some of perf's modifiers as others of its
 * own, so it is shown nothing but an event and its sub-events. */
#include "base/macros.h"
#include "event/lookup.h"

#include <linux/perf_event.h>

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libpfm detects one model for the whole machine. With two kinds of core, the PMU's name decides.
 */
static const struct {
    const char *pmu, *table;
} hybrid_tables[] = {
    {"cpu_core", "adl_glc"},          {"cpu_atom", "adl_grt"},
    {"armv8_cortex_a53", "arm_ac53"}, {"armv8_cortex_a57", "arm_ac57"},
    {"armv8_cortex_a55", "arm_ac55"}, {"armv8_cortex_a72", "arm_ac72"},
    {"armv8_cortex_a76", "arm_ac76"},
};

/* Intel's names for its fixed counters, which libpfm lacks on some models. */
static const struct {
    const char *name;
    uint64_t config;
} intel_fixed[] = {
    {"INST_RETIRED.ANY", 0xc0},
    {"CPU_CLK_UNHALTED.THREAD", 0x3c},
    {"CPU_CLK_UNHALTED.REF_TSC", 0x300},
};

static bool table_info(int id, pfm_pmu_info_t *table)
{
    *table = (pfm_pmu_info_t){.size = sizeof *table};
    return pfm_get_pmu_info((pfm_pmu_t)id, table) == PFM_SUCCESS;
}

static bool find_table(const char *name, pfm_pmu_info_t *table)
{
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++)
        if (table_info(id, table) && strcasecmp(table->name, name) == 0)
            return true;
    return false;
}

const char *pmb_pfm_table(const struct pmb_target *target)
{
    pfm_pmu_info_t table;
    if (pfm_initialize() != PFM_SUCCESS)
        return NULL;
    if (target->pfm)
        return find_table(target->pfm, &table) ? table.name : NULL;
    if (target->hybrid) {
        for (size_t i = 0; i < PMB_COUNT(hybrid_tables); i++)
            if (strcmp(target->pmu, hybrid_tables[i].pmu) == 0 &&
                find_table(hybrid_tables[i].table, &table) && table.is_present)
                return table.name;
        return NULL;
    }
    /* ix86arch is the handful of events that every Intel core has. */
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++)
        if (table_info(id, &table) && table.is_present && table.type == PFM_PMU_TYPE_CORE &&
            id != PFM_PMU_INTEL_X86_ARCH)
            return table.name;
    return NULL;
}

static bool sub_event_info(int event, int index, pfm_event_attr_info_t *info)
{
    *info = (pfm_event_attr_info_t){.size = sizeof *info};
    return pfm_get_event_attr_info(event, index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

static bool is_sub_event(int event, const char *name)
{
    uint64_t umask;
    if (strncasecmp(name, "0x", 2) == 0)
        return pmb_name_number(name, 16, &umask);
    if (strncasecmp(name, "ldlat=", 6) == 0 || strncasecmp(name, "fe_thres=", 9) == 0)
        return true;
    pfm_event_attr_info_t info;
    for (int i = 0; sub_event_info(event, i, &info); i++)
        if (info.type == PFM_ATTR_UMASK && strcasecmp(info.name, name) == 0)
            return true;
    return false;
}

static bool are_sub_events(int event, const char *names)
{
    char text[PMB_NAME_LIMIT], *rest = text;
    pmb_name_copy(text, names);
    for (const char *name; (name = strsep(&rest, "."));)
        if (!is_sub_event(event, name))
            return false;
    return true;
}

/* Writes libpfm's spelling of `dotted`. Intel's OCR.DEMAND_RFO.L3_MISS is OCR.DEMAND_RFO_L3_MISS.
 */
static bool spell(const char *table, const char *dotted, char *spelling, size_t size)
{
    char text[PMB_NAME_LIMIT], *subs = text;
    pmb_name_copy(text, dotted);
    const char *head = strsep(&subs, ".");
    int length = snprintf(spelling, size, "%s::%s", table, head);
    int event = strchr(head, ',') ? -1 : pfm_find_event(spelling);
    if (event < 0 || !subs)
        return event >= 0;
    if (!are_sub_events(event, subs))
        for (char *dot = subs; (dot = strchr(dot, '.'));)
            *dot = '_';
    snprintf(spelling + length, size - (size_t)length, ".%s", subs);
    return are_sub_events(event, subs);
}

/* libpfm's full spelling shows which sub-event a bare name was taken to mean. */
static void keep_spelling(struct pmb_draft *draft, const char *full)
{
    const char *start = strstr(full, "::");
    pmb_name_copy(draft->spec, start ? start + 2 : full);
    char *setting = strchr(draft->spec, '=');
    if (setting) {
        *setting = '\0';
        if ((setting = strrchr(draft->spec, ':')))
            *setting = '\0';
    }
    for (char *colon = draft->spec; (colon = strchr(colon, ':'));)
        *colon = '.';
    if (strcasecmp(draft->spec, draft->name) == 0)
        draft->spec[0] = '\0';
}

static int encode_for_perf(const char *spelling, struct perf_event_attr *attr, char **full)
{
    pfm_perf_encode_arg_t arg = {.attr = attr, .fstr = full, .size = sizeof arg};
    return pfm_get_os_event_encoding(spelling, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
}

/* Since 4.13, libpfm encodes an Arm event for perf only if sysfs has the PMU under a name that it
 * expects. The config is just the event number, which is the low 16 bits of PMEVTYPER. */
static int encode_for_arm(const char *spelling, struct perf_event_attr *attr, char **full)
{
    uint64_t type_register = 0;
    pfm_pmu_encode_arg_t arg = {
        .codes = &type_register, .count = 1, .fstr = full, .size = sizeof arg};
    int status = pfm_get_os_event_encoding(spelling, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &arg);
    attr->config = type_register & 0xffff;
    return status;
}

static enum pmb_lookup encode(const struct pmb_target *target, const char *table,
                              const char *dotted, struct pmb_draft *draft, struct pmb_error *error)
{
    char spelling[2 * PMB_NAME_LIMIT], *full = NULL;
    if (!spell(table, dotted, spelling, sizeof spelling))
        return PMB_ABSENT;
    struct perf_event_attr attr = {0};
    int status = target->vendor == PMB_VENDOR_ARM ? encode_for_arm(spelling, &attr, &full)
                                                  : encode_for_perf(spelling, &attr, &full);
    if (status == PFM_ERR_UMASK)
        return pmb_refuse(error, "it needs a sub-event; pmubench list events '%s' shows them",
                          dotted);
    if (status != PFM_SUCCESS)
        return pmb_refuse(error, "libpfm cannot encode it: %s", pfm_strerror(status));
    draft->event = pmb_target_event(target, target->type, attr.config, attr.config1);
    keep_spelling(draft, full ? full : dotted);
    free(full);
    return PMB_FOUND;
}

/* x86 does not validate event codes: another model's would open, and count something else. */
static enum pmb_lookup choose_table(const struct pmb_resolver *resolver, const char *prefix,
                                    struct pmb_target *target, const char **name,
                                    struct pmb_error *error)
{
    pfm_pmu_info_t table;
    if (!find_table(prefix, &table) || table.type != PFM_PMU_TYPE_CORE)
        return pmb_refuse(error, "libpfm has no table of core events called '%s'", prefix);
    if (*name && strcmp(*name, table.name) == 0)
        return PMB_FOUND;
    if (!resolver->encode_only)
        return pmb_refuse(error,
                          "it is an event of %s, and would count something else on this CPU (%s); "
                          "pmubench encode shows its encoding",
                          table.desc, target->cpu_id);
    *name = table.name;
    *target = (struct pmb_target){.root = target->root, .type = PERF_TYPE_RAW};
    target->vendor = strncmp(table.name, "amd64", 5) == 0 ? PMB_VENDOR_AMD
                     : strncmp(table.name, "arm", 3) == 0 ? PMB_VENDOR_ARM
                                                          : PMB_VENDOR_INTEL;
    return PMB_FOUND;
}

enum pmb_lookup pmb_pfm_lookup(const struct pmb_resolver *resolver, const char *name,
                               struct pmb_draft *draft, struct pmb_error *error)
{
    struct pmb_target target = *resolver->target;
    const char *table = pmb_pfm_table(&target);
    pmb_name_lower(draft->name, name);
    char *dotted = strstr(draft->name, "::");
    if (dotted) {
        *dotted = '\0';
        if (choose_table(resolver, draft->name, &target, &table, error) != PMB_FOUND)
            return PMB_REFUSED;
        *dotted = ':';
    }
    dotted = dotted ? dotted + 2 : draft->name;
    for (char *c = dotted; *c; c++)
        *c = (char)(*c == ':' ? '.' : toupper((unsigned char)*c));
    for (size_t i = 0; target.vendor == PMB_VENDOR_INTEL && i < PMB_COUNT(intel_fixed); i++)
        if (strcmp(dotted, intel_fixed[i].name) == 0) {
            draft->event = pmb_target_event(&target, target.type, intel_fixed[i].config, 0);
            return PMB_FOUND;
        }
    enum pmb_lookup found = table ? encode(&target, table, dotted, draft, error) : PMB_ABSENT;
    if (found == PMB_FOUND && !resolver->encode_only && getenv("LIBPFM_FORCE_PMU"))
        return pmb_refuse(error, "LIBPFM_FORCE_PMU is set, so its code may be another CPU's; unset "
                                 "it, and give this CPU's events with --event-table");
    return found;
}

static void visit_event(int event, pmb_name_fn *visit, void *data)
{
    pfm_event_info_t info = {.size = sizeof info};
    if (pfm_get_event_info(event, PFM_OS_NONE, &info) != PFM_SUCCESS)
        return;
    bool has_subs = false;
    pfm_event_attr_info_t sub;
    for (int i = 0; sub_event_info(event, i, &sub); i++) {
        if (sub.type != PFM_ATTR_UMASK)
            continue;
        char name[PMB_NAME_LIMIT];
        snprintf(name, sizeof name, "%s.%s", info.name, sub.name);
        visit(&(struct pmb_name){name, "libpfm", sub.desc}, data);
        has_subs = true;
    }
    if (!has_subs)
        visit(&(struct pmb_name){info.name, "libpfm", info.desc}, data);
}

void pmb_pfm_each(const struct pmb_resolver *resolver, pmb_name_fn *visit, void *data)
{
    const char *name = pmb_pfm_table(resolver->target);
    pfm_pmu_info_t table;
    if (name && find_table(name, &table))
        for (int event = table.first_event; event >= 0; event = pfm_get_event_next(event))
            visit_event(event, visit, data);
}
