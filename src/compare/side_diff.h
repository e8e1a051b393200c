/* The values that each side has for named things, to say in words how two sides differ. */
#pragma once

#include "compare/match.h"

struct pmb_facts;
typedef struct pmb_facts PmbFacts;

struct pmb_facts *pmb_facts_new(void);
void pmb_facts_free(struct pmb_facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbFacts, pmb_facts_free)

/* Records that `side` has `value` for `name`. A NULL value is unknown, and is not recorded. */
void pmb_facts_add(struct pmb_facts *facts, enum pmb_side side, const char *name,
                   const char *value);
gboolean pmb_facts_has(const struct pmb_facts *facts, enum pmb_side side, const char *name,
                       const char *value);

/* The names for which both sides have values, and not the same single one; in the order added. */
GPtrArray *pmb_facts_differing(const struct pmb_facts *facts);

/* "old has 16 KiB, 32 KiB; new has 64 KiB", with the values that only one side has first. */
char *pmb_facts_contrast(const struct pmb_facts *facts, const char *name);
