/* Commands that come as one string. */
#include "source/program/command_line.h"

#include "util/regex.h"
#include "util/subprocess.h"

#include <string.h>

/* The first character that a shell would act on, and that quoting does not disarm. */
static const char *shell_syntax(const char *text)
{
    char quote = 0;
    for (const char *c = text; *c; c++) {
        if (*c == '\\' && quote != '\'' && c[1])
            c++;
        else if (*c == quote)
            quote = 0;
        else if (!quote && (*c == '"' || *c == '\''))
            quote = *c;
        else if ((!quote && *c == '~' && (c == text || g_ascii_isspace(c[-1]))) ||
                 (quote != '\'' && strchr(quote ? "$`" : "|&;<>()$`*?", *c)))
            return c;
    }
    return NULL;
}

GStrv pmb_command_split(const char *text, gboolean shell, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_autoptr(GError) cause = NULL;
    const char *syntax = shell_syntax(trimmed);
    GStrv words = NULL;
    if (!*trimmed)
        pmb_fail(error, PMB_ERROR_INPUT, "a command is empty");
    else if (shell)
        words = g_strdupv((char *[]){"/bin/sh", "-c", trimmed, NULL});
    else if (syntax)
        pmb_fail(error, PMB_ERROR_INPUT,
                 "the '%c' in '%s' needs a shell; add --shell, or quote it to pass it as it is",
                 *syntax, trimmed);
    else if (!g_shell_parse_argv(trimmed, NULL, &words, &cause))
        pmb_fail(error, PMB_ERROR_INPUT, "cannot split '%s' into words: %s", trimmed,
                 cause->code == G_SHELL_ERROR_EMPTY_STRING ? "it is only a comment"
                                                           : "a quote is not closed");
    return words;
}

gboolean pmb_command_check_waits(const char *text, GError **error)
{
    /* Skips what is quoted, and lets a command pass that is sent to the background anyway. */
    static const char pattern[] = "^(?:'[^']*'|\"(?:\\\\.|[^\"\\\\])*\"|\\\\.|[^'\"\\\\])*?"
                                  "&>(?![^;&\\n]*&(?!&))";
    g_auto(PmbSubprocess) sh = {0};
    return !strstr(text, "&>") ||
           !g_regex_match_simple(pattern, text, PMB_REGEX_BYTES | G_REGEX_DOTALL, 0) ||
           !pmb_subprocess_run(&sh, (const char *[]){"/bin/sh", "-c", "false &>/dev/null", NULL}) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "/bin/sh would not wait for '%s', as &> is bash's; write >FILE 2>&1", text);
}

/* Looks past a shell's VARIABLE=VALUE. */
static char *first_word(const char *text)
{
    g_auto(GStrv) words = NULL;
    if (g_shell_parse_argv(text, NULL, &words, NULL))
        for (char **word = words; *word; word++)
            if (**word && !g_regex_match_simple("^\\w+=", *word, PMB_REGEX_BYTES, 0))
                return g_strdup(*word);
    return g_strdup("sh");
}

char *pmb_command_program(const char *text)
{
    g_autofree char *word = first_word(text);
    char *found = strchr(word, '/') ? NULL : g_find_program_in_path(word);
    return found ? found : g_steal_pointer(&word);
}

char *pmb_command_name(const char *text)
{
    g_autofree char *word = first_word(text);
    return g_path_get_basename(word);
}
