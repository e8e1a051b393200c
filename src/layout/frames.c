/* Matches inline records with functions, by name and compilation unit. */
#include "layout/frames.h"

#include "elf/sorted.h"
#include "elf/symbol_names.h"

#define SURE (1 << 20) /* more than any number of path components */

/* What a pair is called on one side. */
struct entry {
    guint pair;
    const char *name, *source;
    bool own_side; /* or else `source` is the other side's */
};

static const char *key_of(const struct pmb_frames *frames, const char *name)
{
    return pmb_symbol_name_unhashed(pmb_symbol_name_plain(name, frames->strings), frames->strings);
}

/* The name that DWARF has for a function, or else its symbol. */
static struct entry entry_of(const struct pmb_frames *frames, int side, guint index)
{
    const struct pmb_pair *pair = &g_array_index(frames->pairing->pairs, struct pmb_pair, index);
    int from = pair->functions[side] ? side : !side;
    const struct pmb_function *function = pair->functions[from];
    const struct pmb_inline_site *site =
        pmb_exactly_at(frames->sides[from]->sites, function->address);
    const struct pmb_frame *frame = site ? site->frame : NULL;
    while (frame && frame->host)
        frame = frame->host;
    struct entry entry = {index, frame ? frame->name : function->name,
                          frame ? frame->source : function->source, from == side};
    const char *source = from != side && entry.source
                             ? g_hash_table_lookup(frames->sources[side], entry.source)
                             : NULL;
    return source ? (struct entry){index, entry.name, source, true} : entry;
}

static void add_entry(struct pmb_frames *frames, int side, struct entry entry)
{
    const char *key = key_of(frames, entry.name);
    GArray *entries = g_hash_table_lookup(frames->by_name[side], key);
    if (!entries) {
        entries = g_array_new(FALSE, FALSE, sizeof entry);
        g_hash_table_insert(frames->by_name[side], (char *)key, entries);
    }
    g_array_append_val(entries, entry);
}

static bool has_samples(const struct pmb_module *module, const struct pmb_pair *pair)
{
    for (int side = 0; side < 2; side++)
        if (pair->functions[side] &&
            g_hash_table_contains(module->sides[side].functions, pair->functions[side]))
            return true;
    return false;
}

static struct pmb_inlines *read_side(const struct pmb_module *module,
                                     const struct pmb_pairing *pairing, int side)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GHashTableIter iterator;
    void *address = NULL;
    g_hash_table_iter_init(&iterator, module->sides[side].addresses);
    while (g_hash_table_iter_next(&iterator, &address, NULL))
        g_array_append_val(addresses, (uint64_t){GPOINTER_TO_SIZE(address)});
    for (guint i = 0; i < pairing->pairs->len; i++) {
        const struct pmb_pair *pair = &g_array_index(pairing->pairs, struct pmb_pair, i);
        if (pair->functions[side] && has_samples(module, pair))
            g_array_append_vals(addresses, &pair->functions[side]->address, 1);
    }
    return pmb_inlines_read(module->sides[side].binary, addresses);
}

/* Only functions with a source of their own count: a C++ template's is that of any user. */
static void map_sources(struct pmb_frames *frames, const struct pmb_pair *pair)
{
    const struct pmb_function *old = pair->functions[PMB_OLD], *new = pair->functions[PMB_NEW];
    if (!old || !new || !old->source || !new->source)
        return;
    g_autofree char *old_file = g_path_get_basename(old->source);
    g_autofree char *new_file = g_path_get_basename(new->source);
    if (strcmp(old_file, new_file) != 0)
        return;
    g_hash_table_insert(frames->sources[PMB_OLD], (char *)new->source, (char *)old->source);
    g_hash_table_insert(frames->sources[PMB_NEW], (char *)old->source, (char *)new->source);
}

struct pmb_frames *pmb_frames_read(const struct pmb_module *module,
                                   const struct pmb_pairing *pairing)
{
    struct pmb_frames *frames = g_new0(struct pmb_frames, 1);
    frames->pairing = pairing;
    frames->strings = g_string_chunk_new(1 << 12);
    for (int side = 0; side < 2; side++) {
        frames->sides[side] = read_side(module, pairing, side);
        frames->by_name[side] =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
        frames->sources[side] = g_hash_table_new(g_str_hash, g_str_equal);
    }
    for (guint i = 0; i < pairing->pairs->len; i++)
        map_sources(frames, &g_array_index(pairing->pairs, struct pmb_pair, i));
    for (guint i = 0; i < pairing->pairs->len; i++)
        if (has_samples(module, &g_array_index(pairing->pairs, struct pmb_pair, i)))
            for (int side = 0; side < 2; side++)
                add_entry(frames, side, entry_of(frames, side, i));
    return frames;
}

void pmb_frames_free(struct pmb_frames *frames)
{
    for (int side = 0; side < 2; side++) {
        pmb_inlines_free(frames->sides[side]);
        g_hash_table_unref(frames->by_name[side]);
        g_hash_table_unref(frames->sources[side]);
    }
    g_string_chunk_free(frames->strings);
    g_free(frames);
}

/* How many components at their ends two paths share. */
static int common_tail(const char *a, const char *b)
{
    size_t i = strlen(a), k = strlen(b);
    int count = 0;
    for (; i > 0 && k > 0 && a[i - 1] == b[k - 1]; i--, k--)
        count += a[i - 1] == '/';
    return count + ((i == 0 || a[i - 1] == '/') && (k == 0 || b[k - 1] == '/'));
}

/* 0 if the frame is another function of the same name. */
static int likeness(const struct entry *entry, const struct pmb_frame *frame, bool hashed)
{
    if (hashed)
        return strcmp(entry->name, frame->name) == 0 ? SURE : 1;
    if (!entry->source || !frame->source)
        return 1;
    if (entry->own_side)
        return strcmp(entry->source, frame->source) == 0 ? SURE : frame->external;
    return 2 * common_tail(entry->source, frame->source) + frame->external;
}

GArray *pmb_frames_match(const struct pmb_frames *frames, enum pmb_side side,
                         const struct pmb_frame *frame)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(guint));
    const char *plain = pmb_symbol_name_plain(frame->name, frames->strings);
    const char *key = pmb_symbol_name_unhashed(plain, frames->strings);
    GArray *entries = g_hash_table_lookup(frames->by_name[side], key);
    int best = 1;
    for (guint i = 0; entries && i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        int score = likeness(entry, frame, key != plain);
        if (score > best)
            g_array_set_size(pairs, 0);
        if (score >= best)
            g_array_append_val(pairs, entry->pair);
        best = MAX(best, score);
    }
    return pairs;
}
