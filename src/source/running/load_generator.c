/* The load generators that keep time by themselves. */
#include "source/running/load_generator.h"

#include "util/regex.h"
#include "util/units.h"

#include <string.h>

/* Options are patterns for how a word starts. Brackets hold the flags that may be bundled first. */
static const struct generator {
    const char *name;
    const char *timed; /* the option that gives its time */
    double usual;      /* the seconds without that option; 0 if it then does fixed work */
    const char *fixed; /* an option for fixed work in their place, or NULL */
    const char *unit;  /* of a bare number, if not seconds */
} generators[] = {
    {.name = "ab", .timed = "-[dikIlqrSw]*t"},
    {.name = "h2load", .timed = "-D|--duration"},
    {.name = "hey", .timed = "--?z"},
    {.name = "iperf3",
     .timed = "-[RuZ]*t|--time\\b",
     .usual = 10,
     .fixed = "-[nk]|--bytes|--blockcount"},
    {.name = "memtier_benchmark", .timed = "--test-time"},
    {.name = "oha", .timed = "-z"},
    {.name = "pgbench", .timed = "-[CdlnNrSv]*T|--time"},
    {.name = "siege", .timed = "-[bijqv]*t|--time", .unit = "m"},
    {.name = "sysbench", .timed = "--time\\b", .usual = 10, .fixed = "--time=0$"},
    {.name = "wrk", .timed = "-d|--duration", .usual = 10},
    {.name = "wrk2", .timed = "-d|--duration", .usual = 10},
};

/* Programs, and words of the shell, among whose arguments is a command. */
static const char *const wrappers[] = {
    "bash",    "chrt", "do",      "docker",  "else",   "env",     "exec", "ip",
    "kubectl", "nice", "nohup",   "numactl", "podman", "setsid",  "sh",   "ssh",
    "stdbuf",  "sudo", "taskset", "then",    "time",   "timeout", "{",    NULL};

/* Its value, which may be the next word; NULL if the option is not there. */
static const char *find_option(char **words, const char *option)
{
    g_autofree char *pattern = g_strdup_printf("^(?:%s)=?", option);
    g_autoptr(GRegex) regex = g_regex_new(pattern, PMB_REGEX_BYTES, 0, NULL);
    for (; *words; words++) {
        g_autoptr(GMatchInfo) match = NULL;
        int end = 0;
        if (g_regex_match(regex, *words, 0, &match) && g_match_info_fetch_pos(match, 0, NULL, &end))
            return (*words)[end] || !words[1] ? *words + end : words[1];
    }
    return NULL;
}

static struct pmb_timed_load read_options(const struct generator *generator, char **words)
{
    const char *value = find_option(words, generator->timed);
    if ((!value && !generator->usual) || (generator->fixed && find_option(words, generator->fixed)))
        return (struct pmb_timed_load){0};
    if (!value)
        return (struct pmb_timed_load){generator->name, generator->usual};
    gboolean bare = !value[strspn(value, "0123456789.")];
    g_autofree char *text = g_strconcat(value, bare ? generator->unit : NULL, NULL);
    double seconds = 0;
    pmb_parse_seconds(text, &seconds, NULL);
    return (struct pmb_timed_load){generator->name, seconds};
}

static struct pmb_timed_load read_script(const char *text)
{
    /* One simple command: up to an operator that is not quoted. */
    static const char pattern[] =
        "(?:'[^']*'|\"(?:\\\\.|[^\"\\\\])*\"|\\\\.|[<>]&|[^;&|()\\n'\"\\\\])+";
    g_autoptr(GRegex) regex = g_regex_new(pattern, PMB_REGEX_BYTES | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    struct pmb_timed_load load = {0};
    for (g_regex_match(regex, text, 0, &match); !load.name && g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *command = g_match_info_fetch(match, 0);
        g_auto(GStrv) words = NULL;
        if (g_shell_parse_argv(command, NULL, &words, NULL))
            load = pmb_timed_load_of(words);
    }
    return load;
}

struct pmb_timed_load pmb_timed_load_of(char **argv)
{
    struct pmb_timed_load load = {0};
    gboolean wrapped = FALSE;
    for (char **word = argv; word && *word && !load.name; word++) {
        g_autofree char *name = g_path_get_basename(*word);
        if (g_regex_match_simple("^\\w+=\\S*$", *word, PMB_REGEX_BYTES, 0))
            continue;
        if (wrapped && strpbrk(*word, " \t\n")) {
            load = read_script(*word);
            continue;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(generators); i++)
            if (g_str_equal(name, generators[i].name))
                return read_options(&generators[i], word + 1);
        if (!(wrapped |= g_strv_contains(wrappers, name)))
            break;
    }
    return load;
}
