/* Initializes, copies and frees records by their field tables. */
#include "result/record_internal.h"

#include <math.h>
#include <stdlib.h>

bool pmb_record_set_text(const char **field, const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy)
        return false;

    bool ascii = true;
    for (const char *c = copy; c && *c; c++)
        ascii &= (unsigned char)*c < 0x80;
    if (!ascii) {
        json_t *valid = json_string(copy);
        for (char *c = copy; !valid && *c; c++)
            if ((unsigned char)*c >= 0x80)
                *c = '?';
        json_decref(valid);
    }
    free((char *)*field);
    *field = copy;
    return true;
}

static void field_init(const struct pmb_field *field, void *member)
{
    switch (field->type) {
    case PMB_FIELD_TEXT:
        *(const char **)member = NULL;
        break;
    case PMB_FIELD_INTEGER:
        *(int64_t *)member = PMB_NONE;
        break;
    case PMB_FIELD_NUMBER:
        *(double *)member = NAN;
        break;
    case PMB_FIELD_BOOLEAN:
        *(bool *)member = false;
        break;
    case PMB_FIELD_HEX:
        *(uint64_t *)member = 0;
        break;
    case PMB_FIELD_ENUM:
        *(unsigned *)member = 0;
        break;
    case PMB_FIELD_OBJECT:
        *(json_t **)member = NULL;
        break;
    case PMB_FIELD_RECORD:
        pmb_record_init(field->record, member);
        break;
    default:
        pmb_list_set(member, (struct pmb_list){0});
    }
}

void pmb_record_init(const struct pmb_record *record, void *object)
{
    memset(object, 0, record->size);
    for (const struct pmb_field *field = record->fields; field->key; field++)
        field_init(field, (char *)object + field->offset);
}

static void field_free(const struct pmb_field *field, void *member)
{
    if (field->type == PMB_FIELD_TEXT) {
        free((char *)*(const char **)member);
    } else if (field->type == PMB_FIELD_OBJECT) {
        json_decref(*(json_t **)member);
    } else if (field->type == PMB_FIELD_RECORD) {
        pmb_record_clear(field->record, member);
    } else if (pmb_field_is_list(field)) {
        struct pmb_list list = pmb_list_get(member);
        struct pmb_field item = pmb_field_item(field);
        for (size_t i = 0; i < list.count; i++)
            field_free(&item, list.items + i * pmb_item_size(field));
        free(list.items);
    }
}

void pmb_record_clear(const struct pmb_record *record, void *object)
{
    for (const struct pmb_field *field = record->fields; field->key; field++)
        field_free(field, (char *)object + field->offset);
    pmb_record_init(record, object);
}

/* A list's capacity is not stored: it is at least its count rounded up to a power of two. */
bool pmb_list_allocate(const struct pmb_field *field, void *member, size_t count)
{
    size_t size = pmb_item_size(field), capacity = 1;
    while (capacity < count)
        capacity *= 2;
    struct pmb_list list = {count ? reallocarray(NULL, capacity, size) : NULL, count};
    if (count && !list.items)
        return false;
    struct pmb_field item = pmb_field_item(field);
    for (size_t i = 0; i < count; i++)
        field_init(&item, list.items + i * size);
    pmb_list_set(member, list);
    return true;
}

static bool fields_copy(const struct pmb_record *record, void *to, const void *from);

/* `to` is null, and can be freed whether or not this succeeds. */
static bool field_copy(const struct pmb_field *field, void *to, const void *from)
{
    switch (field->type) {
    case PMB_FIELD_TEXT:
        return pmb_record_set_text(to, *(const char *const *)from);
    case PMB_FIELD_INTEGER:
    case PMB_FIELD_NUMBER:
    case PMB_FIELD_HEX:
        memcpy(to, from, sizeof(int64_t));
        return true;
    case PMB_FIELD_BOOLEAN:
        memcpy(to, from, sizeof(bool));
        return true;
    case PMB_FIELD_ENUM:
        memcpy(to, from, sizeof(unsigned));
        return true;
    case PMB_FIELD_OBJECT:
        *(json_t **)to = json_incref(*(json_t *const *)from);
        return true;
    case PMB_FIELD_RECORD:
        return fields_copy(field->record, to, from);
    default:
        break;
    }
    struct pmb_list source = pmb_list_get(from);
    if (!pmb_list_allocate(field, to, source.count))
        return false;
    struct pmb_field item = pmb_field_item(field);
    for (size_t i = 0, size = pmb_item_size(field); i < source.count; i++)
        if (!field_copy(&item, pmb_list_get(to).items + i * size, source.items + i * size))
            return false;
    return true;
}

static bool fields_copy(const struct pmb_record *record, void *to, const void *from)
{
    for (const struct pmb_field *field = record->fields; field->key; field++)
        if (!field_copy(field, (char *)to + field->offset, (const char *)from + field->offset))
            return false;
    return true;
}

bool pmb_record_copy(const struct pmb_record *record, void *to, const void *from)
{
    pmb_record_init(record, to);
    if (fields_copy(record, to, from))
        return true;
    pmb_record_clear(record, to);
    return false;
}

bool pmb_record_append(const struct pmb_record *record, void *list, const void *item)
{
    /* The item may live in the list itself, so the old array stays until it has been copied. */
    struct pmb_list old = pmb_list_get(list), grown = old;
    bool full = (old.count & (old.count - 1)) == 0;
    if (full) {
        grown.items = reallocarray(NULL, old.count ? 2 * old.count : 1, record->size);
        if (!grown.items)
            return false;
        if (old.count)
            memcpy(grown.items, old.items, old.count * record->size);
    }
    bool copied = pmb_record_copy(record, grown.items + old.count * record->size, item);
    if (full)
        free(old.items);
    grown.count += copied;
    pmb_list_set(list, grown);
    return copied;
}
