/* Has c++filt spell out C++ and Rust names. */
#include "util/demangle.h"

#include "util/subprocess.h"

#define BATCH_BYTES 100000 /* well within the least that Linux allows a command line */

static bool is_mangled(const char *name)
{
    /* c++filt would split a name at any other character. */
    return (g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R")) &&
           !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.$")] &&
           strlen(name) < BATCH_BYTES;
}

static bool demangle_batch(const GPtrArray *fields)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "c++filt");
    for (guint i = 0; i < fields->len; i++)
        g_ptr_array_add(words, *(char **)fields->pdata[i]);
    g_ptr_array_add(words, NULL);
    g_auto(PmbSubprocess) filter = {0};
    if (!pmb_subprocess_run(&filter, (const char *const *)words->pdata))
        return false;
    g_auto(GStrv) lines = g_strsplit_set(filter.out, "\n", -1);
    if (g_strv_length(lines) != fields->len + 1)
        return false;
    for (guint i = 0; i < fields->len; i++)
        pmb_need_memory(pmb_record_set_text((const char **)fields->pdata[i], lines[i]));
    return true;
}

void pmb_demangle(const GPtrArray *fields, pmb_messages *notes)
{
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    for (guint next = 0; next < fields->len;) {
        g_ptr_array_set_size(batch, 0);
        for (size_t bytes = 0; next < fields->len && bytes < BATCH_BYTES; next++) {
            const char *name = *(const char **)fields->pdata[next];
            if (is_mangled(name)) {
                g_ptr_array_add(batch, fields->pdata[next]);
                bytes += strlen(name) + sizeof(char *);
            }
        }
        if (batch->len > 0 && !demangle_batch(batch)) {
            pmb_say(notes, "mangled", NULL,
                    "C++ and Rust names are left mangled, as c++filt could not be run; install "
                    "binutils");
            return;
        }
    }
}
