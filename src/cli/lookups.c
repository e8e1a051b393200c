/* What list, encode and doctor share. */
#include "cli/lookups.h"

gboolean pmb_lookup_check_format(const struct pmb_options *options, GError **error)
{
    const struct pmb_report_format *format = options->report.format;
    return format == &pmb_table_format || format == &pmb_json_format ||
           pmb_fail(error, PMB_ERROR_INPUT, "--format %s is for results; use table or json here",
                    format->name);
}

struct pmb_names *pmb_lookup_names(const struct pmb_options *options, const char *model,
                                   GError **error)
{
    g_autoptr(PmbMachine) machine = pmb_machine_new((int)options->job.cpu, error);
    if (!machine || !pmb_pin(machine->cpu, error))
        return NULL;
    return pmb_names_new_for_encoding(&machine->target, model, options->job.selection.tables,
                                      error);
}

void pmb_lookup_print_json(json_t *document)
{
    pmb_need_memory(document != NULL);
    json_dumpf(document, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
    putchar('\n');
    json_decref(document);
}
