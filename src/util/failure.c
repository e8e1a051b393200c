/* The program's GError domain. */
#include "util/failure.h"

G_DEFINE_QUARK(pmubench, pmb_error)

gboolean pmb_fail(GError **error, enum pmb_error_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(PMB_ERROR, (int)kind, format, args));
    va_end(args);
    return FALSE;
}

gboolean pmb_fail_with(GError **error, const struct pmb_error *cause)
{
    return pmb_fail(error, cause->kind, "%s", cause->message);
}

void pmb_say_because(pmb_messages *notes, const char *code, const char *effect, const char *cause)
{
    gboolean told = notes->count && g_str_has_prefix(notes->items[notes->count - 1].message, cause);
    pmb_say(notes, code, NULL, "%s%s%s", effect, told ? ", for the same reason" : ": ",
            told ? "" : cause);
}
