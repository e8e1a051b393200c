/* The table of output formats, and the choice of a format's writer for a document. */
#include "report/formats.h"

#include "report/views/bisection_view.h"
#include "report/views/views.h"
#include "util/files.h"
#include "util/nearest.h"

/* In the order that help and error messages list them. */
#define FORMATS(X)                                                                                 \
    X(table)                                                                                       \
    X(json)                                                                                        \
    X(csv)                                                                                         \
    X(markdown)                                                                                    \
    X(html)                                                                                        \
    X(gbench)                                                                                      \
    X(bencher)                                                                                     \
    X(github)

#define DECLARE(name) extern const struct pmb_report_format pmb_##name##_format;
#define ADDRESS(name) &pmb_##name##_format,
#define NAME(name) #name,
FORMATS(DECLARE)
static const struct pmb_report_format *const formats[] = {FORMATS(ADDRESS)};
const char *const pmb_report_format_names[] = {FORMATS(NAME) NULL};

/* Builds "a, b or c" from its end. */
static void prepend_choice(GString *list, const char *prefix, const char *choice)
{
    if (list->len)
        g_string_prepend(list, strchr(list->str, ' ') ? ", " : " or ");
    g_string_prepend(g_string_prepend(list, choice), prefix);
}

const struct pmb_report_format *pmb_report_format_by_name(const char *typed, GError **error)
{
    int index = pmb_choose("format", typed, pmb_report_format_names, error);
    return index < 0 ? NULL : formats[index];
}

const struct pmb_report_format *pmb_report_format_by_ending(const char *path, GError **error)
{
    g_autofree char *ending = pmb_path_ending(path);
    if (!*ending)
        return &pmb_table_format;
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_strv_contains(formats[i]->endings, ending))
            return formats[i];
        if (formats[i]->endings[0])
            prepend_choice(known, ".", formats[i]->endings[0]);
    }
    pmb_fail(error, PMB_ERROR_INPUT,
             "the name %s does not say which format to write: end it in %s, or give --format "
             "(pictures come from pmubench plot)",
             path, known->str);
    return NULL;
}

static gboolean can_hold(const struct pmb_report_format *format,
                         const struct pmb_document_type *type)
{
    return format->write_view ||
           (type == &pmb_result_type ? format->write_results != NULL
                                     : format->write_document != NULL) ||
           (type == &pmb_comparison_type && format->write_comparison) ||
           (type == &pmb_history_type && format->write_history) ||
           (type == &pmb_layout_type && format->write_layout);
}

gboolean pmb_report_format_check(const struct pmb_report_format *format,
                                 const struct pmb_document_type *type, GError **error)
{
    if (can_hold(format, type))
        return TRUE;
    g_autoptr(GString) others = g_string_new(NULL);
    for (size_t i = G_N_ELEMENTS(formats); i-- > 0;)
        if (can_hold(formats[i], type))
            prepend_choice(others, "", formats[i]->name);
    return pmb_fail(error, PMB_ERROR_INPUT, "the %s format cannot hold a %s; use %s", format->name,
                    type->noun, others->str);
}

gboolean pmb_report(FILE *stream, const struct pmb_document *const *documents, size_t count,
                    const struct pmb_report_options *options, GError **error)
{
    const struct pmb_report_format *format = options->format;
    const struct pmb_document_type *type = documents[0]->type;
    if (!pmb_report_format_check(format, type, error))
        return FALSE;
    if (format->write_document && type != &pmb_result_type)
        return format->write_document(stream, documents[0], error);

    g_autoptr(PmbView) view = NULL;
    if (type == &pmb_layout_type) {
        const struct pmb_layout *layout = (const struct pmb_layout *)documents[0];
        if (!format->write_view)
            return format->write_layout(stream, layout, error);
        view = pmb_view_of_layout(layout, (size_t)options->top, format);
    } else if (type == &pmb_bisection_type) {
        view = pmb_view_of_bisection((const struct pmb_bisection *)documents[0], format);
    } else if (type == &pmb_history_type) {
        const struct pmb_history *history = (const struct pmb_history *)documents[0];
        if (!format->write_view)
            return format->write_history(stream, history, error);
        view = pmb_view_of_history(history, format);
    } else if (type == &pmb_comparison_type && count > 1) {
        if (!format->write_view)
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "the %s format holds one comparison; give each alone", format->name);
        g_auto(GStrv) labels = pmb_label_documents(documents, count, options->files);
        view = pmb_view_of_comparisons((const void *)documents, labels, format);
    } else if (type == &pmb_comparison_type) {
        const struct pmb_comparison *comparison = (const struct pmb_comparison *)documents[0];
        if (!format->write_view)
            return format->write_comparison(stream, comparison, error);
        view = pmb_view_of_comparison(comparison, format);
    } else {
        g_autofree const struct pmb_result **items = g_new(const struct pmb_result *, count);
        for (size_t i = 0; i < count; i++)
            items[i] = (const struct pmb_result *)documents[i];
        g_auto(GStrv) labels = pmb_label_documents(documents, count, options->files);
        const struct pmb_results results = {items, count, labels};
        if (!format->write_view)
            return format->write_results(stream, &results, error);
        view = pmb_view_of_results(&results, format);
    }
    format->write_view(view, stream, options);
    return TRUE;
}
