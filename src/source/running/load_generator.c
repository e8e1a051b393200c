/* The load generators that keep time by themselves. */
#include "source/running/load_generator.h"

#include <glib.h>

/* Patterns for how an option starts. The brackets hold flags that may be bundled before it. */
static const struct {
    const char *name;
    const char *timed; /* it runs for a time with this option; NULL if it does by default */
    const char *fixed; /* but not with this one */
} known[] = {
    {"ab", "-[dikIlqrSw]*t", NULL},
    {"h2load", "-D|--duration", NULL},
    {"hey", "--?z", NULL},
    {"iperf3", NULL, "-[nk]|--bytes|--blockcount"},
    {"memtier_benchmark", "--test-time", NULL},
    {"oha", "-z", NULL},
    {"pgbench", "-[CdlnNrSv]*T|--time", NULL},
    {"siege", "-[bijqv]*t|--time", NULL},
    {"sysbench", NULL, "--time=0\\b"},
    {"wrk", NULL, NULL},
    {"wrk2", NULL, NULL},
};

static gboolean has_option(const char *arguments, const char *option)
{
    g_autofree char *pattern = g_strdup_printf("\\s(?:%s)", option);
    return g_regex_match_simple(pattern, arguments, G_REGEX_RAW, 0);
}

const char *pmb_load_generator_timed(const char *command)
{
    for (size_t i = 0; command && i < G_N_ELEMENTS(known); i++) {
        g_autofree char *pattern = g_strdup_printf("(?<![\\w.=-])%s['\"]?(\\s.*)", known[i].name);
        g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        g_autofree char *arguments =
            g_regex_match(regex, command, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
        if (arguments && (!known[i].timed || has_option(arguments, known[i].timed)) &&
            (!known[i].fixed || !has_option(arguments, known[i].fixed)))
            return known[i].name;
    }
    return NULL;
}
