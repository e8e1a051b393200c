/* Pairs functions by name. Those of one name are distinguished by the end of their source path,
 * so that the folder of the build does not matter, and then by their code. */
#include "layout/pairing.h"

struct candidate {
    const struct pmb_function *function;
    uint64_t fingerprint;
    bool paired;
};

/* The functions of one name. */
struct name_group {
    GArray *sides[2]; /* of struct candidate */
};

/* What two candidates must share, and share with no other, to be paired in one step. */
struct criterion {
    const char *name;
    guint components; /* at the end of the source path */
    bool code;
    bool hashed;   /* the whole name, with Rust's hashes */
    bool in_order; /* several alike are paired in order, if both sides have as many */
};

static struct name_group *name_group_new(void)
{
    struct name_group *group = g_new(struct name_group, 1);
    for (int side = 0; side < 2; side++)
        group->sides[side] = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    return group;
}

static void name_group_free(void *data)
{
    struct name_group *group = data;
    for (int side = 0; side < 2; side++)
        g_array_unref(group->sides[side]);
    g_free(group);
}

static struct candidate *candidate(const struct name_group *group, int side, guint index)
{
    return &g_array_index(group->sides[side], struct candidate, index);
}

/* The last `count` components of a path; NULL if it has fewer. */
static const char *path_tail(const char *path, guint count)
{
    if (count == 0)
        return "";
    for (const char *at = path ? path + strlen(path) : NULL; at != path; at--)
        if (at[-1] == '/' && --count == 0)
            return at;
    return count == 1 ? path : NULL;
}

/* Rust's units are named after a hash, and functions wander between them. */
static const char *source_of(const struct candidate *one)
{
    return pmb_function_is_rust(one->function) ? NULL : one->function->source;
}

static void add_pair(struct pmb_pairing *pairing, struct pmb_pair pair)
{
    g_array_append_val(pairing->pairs, pair);
}

static void join(struct pmb_pairing *pairing, struct candidate *old, struct candidate *new,
                 const char *criterion)
{
    old->paired = new->paired = true;
    add_pair(pairing, (struct pmb_pair){{old->function, new->function}, .matched_by = criterion});
}

/* A table from what the clue says of each unpaired candidate to a GPtrArray of them. */
static GHashTable *bucket_by(const struct name_group *group, int side, struct criterion criterion)
{
    GHashTable *buckets =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < group->sides[side]->len; i++) {
        struct candidate *one = candidate(group, side, i);
        const char *tail = criterion.hashed ? one->function->name
                                            : path_tail(source_of(one), criterion.components);
        if (one->paired || !tail)
            continue;
        g_autofree char *key = g_strdup_printf("%" G_GINT64_MODIFIER "x %s",
                                               criterion.code ? one->fingerprint : 0, tail);
        GPtrArray *bucket = g_hash_table_lookup(buckets, key);
        if (!bucket) {
            bucket = g_ptr_array_new();
            g_hash_table_insert(buckets, g_steal_pointer(&key), bucket);
        }
        g_ptr_array_add(bucket, one);
    }
    return buckets;
}

static void apply(struct pmb_pairing *pairing, const struct name_group *group,
                  struct criterion criterion)
{
    g_autoptr(GHashTable) old_buckets = bucket_by(group, PMB_OLD, criterion);
    g_autoptr(GHashTable) new_buckets = bucket_by(group, PMB_NEW, criterion);
    GHashTableIter iterator;
    void *key = NULL;
    void *value = NULL;
    g_hash_table_iter_init(&iterator, old_buckets);
    while (g_hash_table_iter_next(&iterator, &key, &value)) {
        const GPtrArray *old = value;
        const GPtrArray *new = g_hash_table_lookup(new_buckets, key);
        if (!new || new->len != old->len || (old->len > 1 && !criterion.in_order))
            continue;
        for (guint i = 0; i < old->len; i++)
            join(pairing, old->pdata[i], new->pdata[i], old->len > 1 ? "order" : criterion.name);
    }
}

/* Takes each candidate's fingerprint. Returns the most components that a source path has. */
static guint prepare(const struct pmb_pairing *pairing, const struct name_group *group)
{
    guint most = 0;
    for (int side = 0; side < 2; side++) {
        for (guint i = 0; i < group->sides[side]->len; i++) {
            struct candidate *one = candidate(group, side, i);
            if (one->paired)
                continue;
            one->fingerprint = pmb_referents_fingerprint(&pairing->sides[side], one->function);
            while (path_tail(source_of(one), most + 1))
                most++;
        }
    }
    return most;
}

static const char *file_name(const struct candidate *one)
{
    const char *name = path_tail(source_of(one), 1);
    return name ? name : "";
}

/* Pairs the last two, unless their sources say that they are different functions. */
static void eliminate(struct pmb_pairing *pairing, const struct name_group *group)
{
    struct candidate *last[2] = {NULL, NULL};
    for (int side = 0; side < 2; side++) {
        for (guint i = 0; i < group->sides[side]->len; i++) {
            if (candidate(group, side, i)->paired)
                continue;
            if (last[side])
                return;
            last[side] = candidate(group, side, i);
        }
    }
    if (last[0] && last[1] && (!*file_name(last[0]) || !*file_name(last[1])))
        join(pairing, last[0], last[1], "name");
}

/* One that is left over is ambiguous if the other side has one left that it could be. */
static void add_leftovers(struct pmb_pairing *pairing, const struct name_group *group, int side)
{
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < group->sides[!side]->len; i++)
        if (!candidate(group, !side, i)->paired)
            g_hash_table_add(files, (char *)file_name(candidate(group, !side, i)));
    for (guint i = 0; i < group->sides[side]->len; i++) {
        const struct candidate *one = candidate(group, side, i);
        if (one->paired)
            continue;
        struct pmb_pair pair = {.status = side == PMB_OLD ? PMB_STATUS_REMOVED : PMB_STATUS_ADDED};
        pair.functions[side] = one->function;
        if (g_hash_table_contains(files, file_name(one)) || g_hash_table_contains(files, "") ||
            (!*file_name(one) && g_hash_table_size(files) > 0)) {
            pair.status = PMB_STATUS_AMBIGUOUS;
            pair.detail = "neither source nor code tells it from others of its name";
        } else if (pairing->sides[!side].binary->stripped &&
                   !pairing->sides[side].binary->stripped) {
            pair.status = PMB_STATUS_AMBIGUOUS;
            pair.detail = "the other binary is stripped, and may have it too";
        }
        add_pair(pairing, pair);
    }
}

static void pair_group(struct pmb_pairing *pairing, const struct name_group *group)
{
    guint old_count = group->sides[PMB_OLD]->len;
    guint new_count = group->sides[PMB_NEW]->len;
    if (old_count == 1 && new_count == 1) {
        join(pairing, candidate(group, PMB_OLD, 0), candidate(group, PMB_NEW, 0), "name");
        return;
    }
    if (old_count > 0 && new_count > 0) {
        apply(pairing, group, (struct criterion){"name", .hashed = true});
        guint longest = prepare(pairing, group);
        for (guint components = longest; components > 0; components--) {
            apply(pairing, group, (struct criterion){"source", .components = components});
            apply(pairing, group,
                  (struct criterion){"code", components, .code = true, .in_order = true});
            apply(pairing, group, (struct criterion){"source", .components = components});
        }
        apply(pairing, group, (struct criterion){"code", .code = true, .in_order = true});
        eliminate(pairing, group);
    }
    add_leftovers(pairing, group, PMB_OLD);
    add_leftovers(pairing, group, PMB_NEW);
}

static int by_position(const void *left, const void *right)
{
    const struct pmb_pair *a = left;
    const struct pmb_pair *b = right;
    if (!a->functions[PMB_NEW] != !b->functions[PMB_NEW])
        return a->functions[PMB_NEW] ? -1 : 1;
    int side = a->functions[PMB_NEW] ? PMB_NEW : PMB_OLD;
    return a->functions[side]->index < b->functions[side]->index ? -1 : 1;
}

struct pmb_pairing *pmb_pairing_new(const struct pmb_binary *old, const struct pmb_binary *new)
{
    struct pmb_pairing *pairing = g_new0(struct pmb_pairing, 1);
    pairing->pairs = g_array_new(FALSE, FALSE, sizeof(struct pmb_pair));
    pairing->strings = g_string_chunk_new(1 << 12);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, name_group_free);
    for (int side = 0; side < 2; side++) {
        const struct pmb_binary *binary = side == PMB_OLD ? old : new;
        pmb_referents_init(&pairing->sides[side], binary);
        pairing->index[side] = g_new(guint, binary->functions->len);
        for (guint i = 0; i < binary->functions->len; i++) {
            struct candidate one = {.function = binary->functions->pdata[i]};
            struct name_group *group = g_hash_table_lookup(groups, one.function->key);
            if (!group)
                g_hash_table_insert(groups, (char *)one.function->key, group = name_group_new());
            g_array_append_val(group->sides[side], one);
        }
    }
    GHashTableIter iterator;
    void *group = NULL;
    g_hash_table_iter_init(&iterator, groups);
    while (g_hash_table_iter_next(&iterator, NULL, &group))
        pair_group(pairing, group);

    g_array_sort(pairing->pairs, by_position);
    for (guint i = 0; i < pairing->pairs->len; i++) {
        const struct pmb_pair *pair = &g_array_index(pairing->pairs, struct pmb_pair, i);
        for (int side = 0; side < 2; side++)
            if (pair->functions[side])
                pairing->index[side][pair->functions[side]->index] = i;
    }
    return pairing;
}

void pmb_pairing_free(struct pmb_pairing *pairing)
{
    if (!pairing)
        return;
    for (int side = 0; side < 2; side++) {
        pmb_referents_clear(&pairing->sides[side]);
        g_free(pairing->index[side]);
    }
    g_array_unref(pairing->pairs);
    g_string_chunk_free(pairing->strings);
    g_free(pairing);
}

struct pmb_pair *pmb_pairing_find(const struct pmb_pairing *pairing, enum pmb_side side,
                                  const struct pmb_function *function)
{
    return &g_array_index(pairing->pairs, struct pmb_pair, pairing->index[side][function->index]);
}
