/* Looks for a debug file where GDB does: see "Separate Debug Files" in its manual. */
#include "elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

char *pmb_debug_file_path(const uint8_t *id, size_t length)
{
    GString *path = g_string_new(DEBUG_ROOT "/.build-id/");
    for (size_t i = 0; i < length; i++)
        g_string_append_printf(path, i == 0 ? "%02x/" : "%02x", id[i]);
    return g_string_free(g_string_append(path, ".debug"), FALSE);
}

char *pmb_real_folder(const char *path)
{
    char *real = realpath(path, NULL);
    char *folder = g_path_get_dirname(real ? real : path);
    free(real);
    return folder;
}

static uint32_t checksum_of(GBytes *contents)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(contents, &size);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

/* A build id outlasts dwz and compression, which the link's CRC-32 does not. */
static bool belongs_to(const struct pmb_image *debug, const struct pmb_image *image, uint32_t crc)
{
    const void *id = NULL;
    const void *its_id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(image->elf, &id);
    if (length <= 0)
        return checksum_of(debug->contents) == crc;
    return dwelf_elf_gnu_build_id(debug->elf, &its_id) == length &&
           memcmp(id, its_id, (size_t)length) == 0;
}

static GPtrArray *candidates_of(const struct pmb_image *image, const char *link)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const void *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(image->elf, &id);
    if (length > 0)
        g_ptr_array_add(paths, pmb_debug_file_path(id, (size_t)length));
    if (!link || !image->path)
        return paths;
    g_autofree char *named = g_path_get_dirname(image->path);
    g_autofree char *real = pmb_real_folder(image->path);
    const char *const folders[] = {named, real};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        /* A debug file in another folder may have the binary's own name. */
        g_autofree char *name = g_path_get_basename(image->path);
        if (strcmp(name, link) != 0)
            g_ptr_array_add(paths, g_build_filename(folders[i], link, NULL));
        g_ptr_array_add(paths, g_build_filename(folders[i], ".debug", link, NULL));
    }
    g_ptr_array_add(paths, g_build_filename(DEBUG_ROOT, real, link, NULL));
    return paths;
}

struct pmb_image *pmb_debug_file_open(const struct pmb_image *image, char **problem)
{
    GElf_Word crc = 0;
    const char *link = dwelf_elf_gnu_debuglink(image->elf, &crc);
    g_autoptr(GPtrArray) paths = candidates_of(image, link);
    g_autofree char *refused = NULL;
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(PmbImage) debug = pmb_image_open(path, &error);
        if (debug && belongs_to(debug, image, crc))
            return g_steal_pointer(&debug);
        if (!refused && debug)
            refused = g_strdup_printf("its debug file %s is from another build; make it again with "
                                      "objcopy --only-keep-debug, or install the matching one",
                                      path);
        else if (!refused)
            refused = g_strdup_printf("its debug file %s: %s", path, error->message);
    }
    if (refused)
        *problem = g_steal_pointer(&refused);
    else if (link)
        *problem = g_strdup_printf("its debug file %s is neither beside it nor under " DEBUG_ROOT
                                   "; put it there, or install its debug symbols",
                                   link);
    return NULL;
}
