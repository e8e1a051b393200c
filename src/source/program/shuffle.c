/* Makes up layouts. Padding before each function moves it within its cache line, which no linker
 * can do to an aligned section; a new order of the functions moves them among lines and pages. */
#include "source/program/shuffle.h"

#include "util/files.h"

/* What the padding ranges over, and its unit. C++ needs functions at even addresses, since the low
 * bit of a pointer to a member function marks it as virtual. */
#define LINE 64
#if defined(__x86_64__)
#define NOP_SIZE 1
#define STEP 2
#else
#define NOP_SIZE 4
#define STEP 4
#endif

/* Each layout draws from its own slice of the line, so that a few of them cover it evenly. */
static unsigned padding_nops(size_t index, size_t count, struct pmb_random *random)
{
    uint64_t bytes = (index * LINE + pmb_random_below(random, LINE)) / count;
    return (unsigned)(bytes / STEP * STEP / NOP_SIZE);
}

/* GNU ld has no option that shuffles, but it and lld both take a script that adds to their own. It
 * sorts the functions by the last character of their names, in a random order of the characters.
 * What the compiler grouped as hot or cold stays grouped, since the first pattern to match wins. */
static char *linker_script(struct pmb_random *random)
{
    static const char *const groups[] = {"unlikely", "split", "exit", "startup", "hot"};
    static const char endings[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_";
    size_t order[sizeof endings - 1];
    pmb_random_order(random, order, G_N_ELEMENTS(order));
    GString *script = g_string_new("SECTIONS {\n  .text.shuffled : {\n");
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        g_string_append_printf(script, "    *(.text.%s .text.%s.*)\n", groups[i], groups[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        g_string_append_printf(script, "    *(.text.*%c)\n", endings[order[i]]);
    g_string_append(script, "  }\n} INSERT BEFORE .text;\n");
    return g_string_free(script, FALSE);
}

GStrv pmb_shuffle_environment(size_t index, size_t count, struct pmb_random *random, GError **error)
{
    const char *folder = pmb_scratch_dir(error);
    if (!folder)
        return NULL;
    if (strpbrk(folder, " \t\n,'\"\\$")) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "the path %s cannot stand in a linker flag; set TMPDIR to a plainer one", folder);
        return NULL;
    }
    g_autofree char *path = g_strdup_printf("%s/layout-%zu.ld", folder, index);
    g_autofree char *script = linker_script(random);
    if (!pmb_output_save(path, script, strlen(script), error))
        return NULL;

    unsigned nops = padding_nops(index, count, random);
    g_autofree char *number = g_strdup_printf("%zu", index);
    g_autofree char *compiling =
        g_strdup_printf("-ffunction-sections -fpatchable-function-entry=%u,%u", nops, nops);
    g_autofree char *linking = g_strconcat("-Wl,-T,", path, NULL);
    GStrv envp = g_environ_setenv(g_get_environ(), "PMUBENCH_LAYOUT", number, TRUE);
    envp = g_environ_setenv(envp, "PMUBENCH_CFLAGS", compiling, TRUE);
    return g_environ_setenv(envp, "PMUBENCH_LDFLAGS", linking, TRUE);
}
