/* The syntax of a suite file. GKeyFile would merge repeated keys and sections in silence, give no
 * line numbers, and take backslashes for its own. */
#pragma once

#include "util/failure.h"

#define PMB_SUITE_FILE_LIMIT (1 << 20) /* bytes */
#define PMB_SUITE_BENCHMARK_LIMIT 1000

enum pmb_suite_key {
    PMB_KEY_BUILD,
    PMB_KEY_RUN,
    PMB_KEY_STAT,
    PMB_KEY_THRESHOLD,
    PMB_KEY_GATE,
    PMB_SUITE_KEYS,
};
extern const char *const pmb_suite_key_names[];

struct pmb_section {
    char *name;
    guint line;
    char *values[PMB_SUITE_KEYS]; /* without comments; NULL where the key is absent */
    guint lines[PMB_SUITE_KEYS];
};

struct pmb_suite_file {
    struct pmb_section settings; /* [suite] */
    GPtrArray *sections;         /* of struct pmb_section: one or more, each with run or stat */
};
typedef struct pmb_suite_file PmbSuiteFile;

/* An error starts with `path` and the line. */
struct pmb_suite_file *pmb_suite_file_parse(const char *path, const char *text, size_t length,
                                            GError **error);
void pmb_suite_file_free(struct pmb_suite_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbSuiteFile, pmb_suite_file_free)

/* The section of that name in any letter case, or NULL. */
const struct pmb_section *pmb_suite_file_find(const struct pmb_suite_file *file, const char *name);
/* PMB_KEY_RUN or PMB_KEY_STAT. */
static inline enum pmb_suite_key pmb_section_kind(const struct pmb_section *section)
{
    return section->values[PMB_KEY_RUN] ? PMB_KEY_RUN : PMB_KEY_STAT;
}
