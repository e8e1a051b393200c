/* Gathers the comparisons of commits against one base, in any order, into a history. */
#pragma once

#include "suite/history.h"

/* The code of the failure of a commit that does not build. */
#define PMB_BUILD_FAILED "build-failed"

typedef struct pmb_history_builder PmbHistoryBuilder;

struct pmb_history_builder *pmb_history_builder_new(void);
void pmb_history_builder_free(struct pmb_history_builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbHistoryBuilder, pmb_history_builder_free)

/* Whether `pmubench history` saved the comparison. */
gboolean pmb_is_history_entry(const struct pmb_comparison *comparison);

/* Why the entry's commit does not build, or NULL. */
const char *pmb_history_build_failure(const struct pmb_document *entry);

/* Takes the comparison over, and keeps only what the history needs of it. Refuses one of another
 * base, suite, compiler, kind of machine or line of commits. */
bool pmb_history_builder_add(struct pmb_history_builder *builder, struct pmb_comparison *entry,
                             struct pmb_error *error);

/* How many commits it has. */
guint pmb_history_builder_count(const struct pmb_history_builder *builder);
/* The entry at a position, without its rows; or NULL. */
const struct pmb_comparison *pmb_history_builder_at(const struct pmb_history_builder *builder,
                                                    int64_t position);
/* The same for the newest commit, which stands for all in base and suite. */
const struct pmb_comparison *pmb_history_builder_newest(const struct pmb_history_builder *builder);
/* Refuses a machine whose figures cannot stand beside those so far. */
bool pmb_history_builder_check_machine(const struct pmb_history_builder *builder,
                                       const struct pmb_machine_info *machine,
                                       struct pmb_error *error);
/* Refuses positions that would take the history past its limit. */
bool pmb_history_builder_check_span(const struct pmb_history_builder *builder, int64_t first,
                                    int64_t last, struct pmb_error *error);

/* Whether two commands are the same words. Either may be NULL. */
gboolean pmb_same_command(const char *one, const char *other);

/* It has at least one commit. `threshold` is NaN for each benchmark's own. */
struct pmb_history *pmb_history_builder_finish(const struct pmb_history_builder *builder,
                                               double threshold);
