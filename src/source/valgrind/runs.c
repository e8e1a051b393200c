/* Turns a program's simulated runs into rows. What each of Valgrind's counts means is from
 * cachegrind/cg_main.c and callgrind/main.c; docs/simulation.md lists the same. */
#include "source/valgrind/runs.h"

#include "select/simulating.h"

#define NOT_MODELLED "not-modelled"

struct pmb_simulated_runs *pmb_simulated_runs_new(const struct pmb_valgrind *valgrind)
{
    struct pmb_simulated_runs *runs = g_new0(struct pmb_simulated_runs, 1);
    runs->valgrind = valgrind;
    for (size_t i = 0; i < PMB_SIM_EVENTS; i++) {
        runs->samples[i] = g_array_new(FALSE, FALSE, sizeof(double));
        runs->functions[i] = json_object();
        pmb_need_memory(runs->functions[i]);
    }
    return runs;
}

void pmb_simulated_runs_free(struct pmb_simulated_runs *runs)
{
    for (size_t i = 0; runs && i < PMB_SIM_EVENTS; i++) {
        g_array_unref(runs->samples[i]);
        json_decref(runs->functions[i]);
    }
    g_free(runs);
}

/* Whether it read a clock, drew random numbers, or ran threads or processes. Without the C
 * library's symbols, nothing can be told. */
static gboolean may_vary(const struct pmb_simulated_runs *runs, const struct pmb_costs *costs)
{
    static const char *const signs[] = {
        "time",       "clock",     "clock_gettime", "gettimeofday", "times",  "getrusage",
        "getentropy", "getrandom", "arc4random",    "getauxval",    "getpid", "pthread_create"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_hash_table_contains(costs->functions, signs[i]))
            return TRUE;
    return runs->valgrind->tool == PMB_CALLGRIND ||
           !g_hash_table_contains(costs->functions, "__libc_start_main");
}

static void keep_functions(struct pmb_simulated_runs *runs, const struct pmb_costs *costs)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(costs->functions), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        const double *counts = g_hash_table_lookup(costs->functions, name->data);
        for (size_t i = 0; i < PMB_SIM_EVENTS; i++)
            pmb_need_memory(counts[i] == 0 ||
                            json_object_set_new(runs->functions[i], name->data,
                                                json_integer((json_int_t)counts[i])) == 0);
    }
}

void pmb_simulated_runs_add(struct pmb_simulated_runs *runs, const struct pmb_costs *costs)
{
    if (!pmb_simulated_runs_count(runs))
        keep_functions(runs, costs);
    runs->may_vary |= may_vary(runs, costs);
    for (size_t i = 0; i < PMB_SIM_EVENTS; i++)
        g_array_append_val(runs->samples[i], costs->totals[i]);
}

gboolean pmb_simulated_runs_agree(const struct pmb_simulated_runs *runs)
{
    const GArray *samples = runs->samples[PMB_SIM_INSTRUCTIONS];
    for (guint i = 1; i < samples->len; i++)
        if (g_array_index(samples, double, i) != g_array_index(samples, double, 0))
            return FALSE;
    return TRUE;
}

/* Why the tool has no such count, or NULL. */
static const char *lack(enum pmb_valgrind_tool tool, enum pmb_sim_event event, enum pmb_mode mode)
{
    if (mode != PMB_MODE_USER)
        return "Valgrind simulates only user mode";
    if (event == PMB_SIM_STORES && tool == PMB_CACHEGRIND)
        return "Cachegrind counts a read-modify-write only as a load";
    if (event == PMB_SIM_LOADS && tool == PMB_CALLGRIND)
        return "Callgrind, which follows forks and execs, counts a read-modify-write only as a "
               "store";
    if (event == PMB_SIM_BRANCHES)
        return "Valgrind counts no direct jumps, direct calls or returns";
    if (event == PMB_SIM_L3_LOAD_MISS || event == PMB_SIM_L3_STORE_MISS)
        return "Valgrind has two levels of cache";
    return pmb_costs_cover(event) ? NULL : "Valgrind has no TLBs";
}

/* How the tool's count departs from the event's definition, or NULL. */
static const char *departure(enum pmb_valgrind_tool tool, enum pmb_sim_event event)
{
    if (lack(tool, event, PMB_MODE_USER) || event == PMB_SIM_INSTRUCTIONS ||
        event == PMB_SIM_L1I_MISS)
        return NULL;
    if (event < PMB_SIM_RETIRED)
        return "Valgrind counts accesses, of which a rep, a gather or a pair makes several";
    return tool == PMB_CALLGRIND ? "Callgrind counts the miss of a read-modify-write as a store's"
                                 : NULL;
}

static struct pmb_reason reason_of(const struct pmb_simulated_runs *runs, enum pmb_sim_event event,
                                   enum pmb_mode mode)
{
    const char *lacking = lack(runs->valgrind->tool, event, mode);
    if (lacking)
        return (struct pmb_reason){NOT_MODELLED, lacking};
    if (runs->gap.code || pmb_simulated_runs_count(runs))
        return runs->gap;
    return (struct pmb_reason){"interrupted", "the run ended before this was simulated"};
}

void pmb_simulated_runs_fill(const struct pmb_simulated_runs *runs, const struct pmb_event *event,
                             struct pmb_row *row)
{
    enum pmb_sim_event which = (enum pmb_sim_event)event->info.config;
    row->reason = reason_of(runs, which, row->key.mode);
    if (row->reason.code)
        return;
    row->samples =
        (pmb_numbers){(double *)(void *)runs->samples[which]->data, runs->samples[which]->len};
    row->functions = runs->functions[which];
    row->startup = runs->startup;
    row->may_vary = runs->may_vary;
}

void pmb_simulated_runs_describe(const struct pmb_simulated_runs *runs, const pmb_events *events,
                                 const char *benchmark, struct pmb_result *result)
{
    pmb_valgrind_describe(runs->valgrind, &result->simulation);
    if (runs->gap.code)
        pmb_say(&result->header.failures, runs->gap.code, benchmark, "%s cannot be simulated: %s",
                benchmark, runs->gap.message);
    if (!pmb_simulated_runs_agree(runs))
        pmb_say(&result->header.notes, "count-varies", benchmark,
                "the instructions of %s vary from run to run, as with threads, or a seed from the "
                "clock or from addresses",
                benchmark);
    for (size_t i = 0; i < events->count; i++) {
        const struct pmb_event *event = &events->items[i];
        if (event->kind != PMB_EVENT_SIMULATED)
            continue;
        enum pmb_sim_event which = (enum pmb_sim_event)event->info.config;
        const char *lacking = lack(runs->valgrind->tool, which,
                                   event->modes[PMB_MODE_USER] ? PMB_MODE_USER : PMB_MODE_KERNEL);
        if (lacking && pmb_events_single_out(events, event))
            pmb_say(&result->header.failures, NOT_MODELLED, NULL, "%s got no value: %s",
                    event->info.name, lacking);
        struct pmb_event_info *info = (void *)pmb_result_find_event(result, event->info.name);
        const char *note = departure(runs->valgrind->tool, which);
        if (info && note) {
            info->approximate = true;
            pmb_need_memory(pmb_record_set_text(&info->note, note));
        }
    }
}
