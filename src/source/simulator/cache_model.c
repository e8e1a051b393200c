/* The caches and TLBs of the simulated machine. A set is an array, most recently used first. */
#include "source/simulator/cache_model.h"

#include <stdlib.h>
#include <string.h>

struct model_part {
    uint64_t *entries; /* a tag plus 1, or 0 for none */
    uint64_t sets;
    uint32_t ways;
    struct model_part *outer;
};

struct pmb_cache_model {
    struct model_part parts[PMB_MODEL_PARTS];
};

struct pmb_cache_model *pmb_cache_model_new(const struct pmb_shape shapes[PMB_MODEL_PARTS])
{
    struct pmb_cache_model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    struct model_part *parts = model->parts;
    for (int i = 0; i < PMB_MODEL_PARTS; i++) {
        parts[i] = (struct model_part){calloc(shapes[i].entries, sizeof *parts->entries),
                                       shapes[i].entries / shapes[i].ways, shapes[i].ways, NULL};
        if (!parts[i].entries) {
            pmb_cache_model_free(model);
            return NULL;
        }
    }
    parts[PMB_L1D].outer = parts[PMB_L1I].outer = &parts[PMB_L2];
    parts[PMB_L2].outer = &parts[PMB_L3];
    parts[PMB_DTLB].outer = parts[PMB_ITLB].outer = &parts[PMB_STLB];
    return model;
}

void pmb_cache_model_free(struct pmb_cache_model *model)
{
    for (int i = 0; i < PMB_MODEL_PARTS; i++)
        free(model->parts[i].entries);
    free(model);
}

static uint64_t *set_of(const struct model_part *part, uint64_t tag)
{
    uint64_t mask = part->sets - 1;
    return part->entries + (part->sets & mask ? tag % part->sets : tag & mask) * part->ways;
}

/* Moves the tag to the front of its set, and says whether it was there. */
static bool touch(const struct model_part *part, uint64_t tag)
{
    uint64_t *way = set_of(part, tag), *end = way + part->ways;
    for (uint64_t carried = tag + 1; way < end; way++) {
        uint64_t older = *way;
        *way = carried;
        if (older == tag + 1)
            return true;
        carried = older;
    }
    return false;
}

unsigned pmb_cache_model_access(struct pmb_cache_model *model, enum pmb_cache_model_part part,
                                uint64_t tag)
{
    unsigned misses = 0;
    for (const struct model_part *level = &model->parts[part]; level && !touch(level, tag);
         level = level->outer)
        misses++;
    return misses;
}

void pmb_cache_model_evict(struct pmb_cache_model *model, uint64_t line)
{
    for (const struct model_part *level = &model->parts[PMB_L1D]; level; level = level->outer) {
        uint64_t *set = set_of(level, line);
        uint32_t kept = 0;
        for (uint32_t way = 0; way < level->ways; way++)
            if (set[way] != line + 1)
                set[kept++] = set[way];
        if (kept < level->ways)
            set[kept] = 0;
    }
}

void pmb_cache_model_empty_tlbs(struct pmb_cache_model *model)
{
    for (struct model_part *part = &model->parts[PMB_DTLB]; part <= &model->parts[PMB_STLB]; part++)
        memset(part->entries, 0, part->sets * part->ways * sizeof *part->entries);
}
