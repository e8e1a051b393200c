/* Turns paths that lead into the work tree into paths into a copy of it. */
#include "util/redirect.h"

#include "util/regex.h"
#include "util/shadow.h"

#include <stdlib.h>
#include <unistd.h>

#define PATH_ENDS ",:\">\\\n"
#define WORD_ENDS PATH_ENDS " \t';&|<)"

const char *pmb_path_below(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    gboolean inside = path && strncmp(path, folder, length) == 0;
    return inside && (path[length] == '/' || !path[length]) ? path + length : NULL;
}

/* A shell or make may be given a space as a backslash and a space. */
#define ESCAPED_SPACE "\\ "

/* Finds the shortest start of `text` that is a path into the work tree, through whatever links, and
 * appends the copy's. Returns the length of that start, or 0. */
static size_t redirect_path(const struct pmb_revision *revision, const char *text, const char *ends,
                            GString *out)
{
    /* The copy may itself lie in the work tree. */
    if ((*text != '/' && !g_str_has_prefix(text, "../")) || g_str_has_prefix(text, revision->copy))
        return 0;
    for (size_t length = 0; text[length];) {
        length++;
        length += MIN(strcspn(text + length, "/"), strcspn(text + length, ends));
        g_autoptr(GString) start = g_string_new_len(text, (gssize)length);
        gboolean escaped = g_string_replace(start, ESCAPED_SPACE, " ", 0) > 0;
        g_autofree char *real = realpath(start->str, NULL);
        const char *rest = pmb_path_below(revision->top, real);
        /* A relative path that stays in the work tree may pass links that the revision lacks. */
        if (rest && *text != '/' && length == strlen(".."))
            return 0;
        if (rest && !g_str_has_prefix(text + length, ESCAPED_SPACE)) {
            g_string_printf(start, "%s%s", revision->copy, rest);
            if (escaped)
                g_string_replace(start, " ", ESCAPED_SPACE, 0);
            g_string_append(out, start->str);
            return length;
        }
        if (!real && text[length] == '/')
            break;
    }
    return 0;
}

/* The same where `prefix` bytes of `text` stand for the folder `base`. */
static size_t redirect_from(const struct pmb_revision *revision, const char *base, const char *text,
                            size_t prefix, const char *ends, GString *out)
{
    g_autofree char *whole = g_strconcat(base, text + prefix, NULL);
    size_t length = redirect_path(revision, whole, ends, out), own = strlen(base);
    if (length && length < own)
        g_string_append(out, base + length);
    return length ? prefix + MAX(length, own) - own : 0;
}

/* A path that climbs out of a copy without surroundings goes on from the work tree, unless a build
 * has put something there. */
static size_t redirect_climb(const struct pmb_revision *revision, const char *text,
                             const char *ends, GString *out)
{
    size_t prefix = strlen("..");
    while (g_str_has_prefix(text + prefix, "/../"))
        prefix += strlen("/..");
    size_t name = 1 + MIN(strcspn(text + prefix + 1, "/"), strcspn(text + prefix + 1, ends));
    g_autofree char *climb = g_strndup(text, prefix), *first = g_strndup(text, prefix + name);
    g_autofree char *base = g_canonicalize_filename(climb, revision->origin);
    g_autofree char *beside = g_canonicalize_filename(first, revision->folder);
    if (pmb_path_below(revision->top, base) || g_file_test(beside, G_FILE_TEST_EXISTS))
        return 0;
    size_t length = redirect_from(revision, base, text, prefix, ends, out);
    if (!length)
        g_string_append(out, base);
    return length ? length : prefix;
}

static size_t redirect_any(const struct pmb_revision *revision, const char *text, const char *ends,
                           GString *out)
{
    static const char *const homes[] = {"~/", "$HOME/", "${HOME}/"};
    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++)
        if (g_str_has_prefix(text, homes[i]))
            return redirect_from(revision, g_get_home_dir(), text, strlen(homes[i]) - 1, ends, out);
    return revision->origin && g_str_has_prefix(text, "../")
               ? redirect_climb(revision, text, ends, out)
               : redirect_path(revision, text, ends, out);
}

/* `before` matches up to each place where a path may start. */
static char *redirect_paths(const struct pmb_revision *revision, const char *text,
                            const char *before, const char *ends)
{
    g_autoptr(GRegex) regex = g_regex_new(before, PMB_REGEX_BYTES, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *out = g_string_new(NULL);
    int done = 0, start = 0;

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_match_info_fetch_pos(match, 0, NULL, &start);
        if (start < done)
            continue;
        g_string_append_len(out, text + done, start - done);
        done = start + (int)redirect_any(revision, text + start, ends, out);
    }
    return g_string_free(g_string_append(out, text + done), FALSE);
}

char *pmb_revision_redirect(const struct pmb_revision *revision, const char *text)
{
    return revision ? redirect_paths(revision, text, "(?:^|[,:=\"<])(?:@|-[A-Za-z]+)?(?=[/.])",
                                     PATH_ENDS)
                    : g_strdup(text);
}

char *pmb_redirect_shell(const struct pmb_revision *revision, const char *text)
{
    return revision ? redirect_paths(revision, text,
                                     "(?:^|[,:=\"'<>;&|( \\t-\\r])(?:@|-[A-Za-z]+)?(?=[/.~$])",
                                     WORD_ENDS)
                    : g_strdup(text);
}

gboolean pmb_redirect_includes(const struct pmb_revision *revision, const char *path,
                               GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return FALSE;
    g_autofree char *redirected =
        redirect_paths(revision, text, "inc(?:lude|bin)[ \\t]*\\\\?[\"<](?=/)", PATH_ENDS);
    return g_str_equal(text, redirected) || g_file_set_contents(path, redirected, -1, error);
}

gboolean pmb_redirect_link(const struct pmb_revision *revision, const char *original,
                           const char *copy, GError **error)
{
    g_autofree char *target = g_file_read_link(original, error);
    if (!target)
        return FALSE;
    g_autoptr(GString) redirected = g_string_new(NULL);
    size_t length = *target == '/' ? redirect_path(revision, target, PATH_ENDS, redirected) : 0;
    unlink(copy);
    return pmb_make_link(g_string_append(redirected, target + length)->str, copy, error);
}

gboolean pmb_redirect_links(const struct pmb_revision *revision, const char *folder, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!(g_file_test(path, G_FILE_TEST_IS_SYMLINK)
                  ? pmb_redirect_link(revision, path, path, error)
                  : pmb_redirect_links(revision, path, error)))
            return FALSE;
    }
    return TRUE;
}
