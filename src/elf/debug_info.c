/* Opens DWARF for libdw, and names the cause where that would fail without a word. libdw also takes
 * a dwz file without checking its build id. */
#include "elf/debug_info.h"

#include "elf/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which glibc has from 2.37 on */
#define FIRST_WITH_DWP "0.191"

static bool has_dwarf(Elf *elf)
{
    return pmb_elf_section_named(elf, ".debug_info") || pmb_elf_section_named(elf, ".zdebug_info");
}

/* Unpacks a compressed section. Returns what is wrong with it, or NULL. libelf does not tell a
 * damaged zstd stream from its own lack of zstd, except in the words of its message. */
static char *unpack_section(Elf_Scn *scn)
{
    GElf_Chdr packing;
    if (!gelf_getchdr(scn, &packing) || elf_compress(scn, 0, 0) >= 0)
        return NULL;
    if (packing.ch_type == ELFCOMPRESS_ZLIB)
        return g_strdup("is compressed with zlib, and damaged; build it again");
    return g_strdup_printf("is compressed %s, which elfutils %s cannot unpack (%s); run objcopy "
                           "--decompress-debug-sections on the file, or compress with zlib",
                           packing.ch_type == COMPRESS_ZSTD ? "with zstd" : "in an unknown way",
                           dwfl_version(NULL), elf_errmsg(-1));
}

/* libdw would pass over a section that it cannot unpack, without a word. */
static char *unpack(Elf *elf)
{
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
        const char *name = pmb_elf_section_name(elf, scn);
        g_autofree char *wrong = g_str_has_prefix(name, ".debug_") ? unpack_section(scn) : NULL;
        if (wrong)
            return g_strdup_printf("its section %s %s", name, wrong);
    }
    return NULL;
}

/* libdw looks for .dwo and .dwp files beside the file behind the descriptor, so it gets one. */
static struct pmb_debug_info *open_image(const struct pmb_image *image, char **problem)
{
    g_autoptr(PmbDebugInfo) info = g_new0(struct pmb_debug_info, 1);
    info->fd = image->path ? open(image->path, O_RDONLY | O_CLOEXEC) : -1;
    if (info->fd >= 0) {
        info->elf = elf_begin(info->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    } else {
        size_t size = g_bytes_get_size(image->contents);
        info->copy = g_memdup2(g_bytes_get_data(image->contents, NULL), size);
        info->elf = elf_memory(info->copy, size);
    }
    if ((*problem = unpack(info->elf)))
        return NULL;
    info->dwarf = dwarf_begin_elf(info->elf, DWARF_C_READ, NULL);
    if (!info->dwarf)
        *problem = g_strdup_printf("its DWARF is damaged (%s); build it again", dwarf_errmsg(-1));
    return info->dwarf ? g_steal_pointer(&info) : NULL;
}

/* DWARF 5's .debug_sup has a version, a flag, a file name, and a checksum after its length. Returns
 * that length, or 0. */
static ssize_t read_supplement(Elf *elf, bool is_shared, const char **name, const void **id)
{
    Elf_Data *data = elf_getdata(pmb_elf_section_named(elf, ".debug_sup"), NULL);
    if (!data || data->d_size < 5)
        return 0;
    const uint8_t *bytes = data->d_buf;
    *name = (const char *)bytes + 3;
    size_t at = 3 + strnlen(*name, data->d_size - 3) + 1;
    if (bytes[2] != is_shared || at >= data->d_size || bytes[at] >= MIN(data->d_size - at, 0x80))
        return 0;
    *id = bytes + at + 1;
    return bytes[at];
}

static bool has_id(const struct pmb_image *image, const void *id, ssize_t length)
{
    const char *name = NULL;
    const void *own = NULL;
    return (dwelf_elf_gnu_build_id(image->elf, &own) == length ||
            read_supplement(image->elf, true, &name, &own) == length) &&
           memcmp(own, id, (size_t)length) == 0;
}

static char *open_shared(struct pmb_debug_info *info, const struct pmb_image *image)
{
    const char *name = NULL;
    const void *id = NULL;
    ssize_t length = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &id);
    if (length <= 0 && (length = read_supplement(info->elf, false, &name, &id)) <= 0)
        return NULL;
    g_autofree char *folder = pmb_real_folder(image->path ? image->path : "/");
    g_autofree char *named = g_canonicalize_filename(name, folder);
    g_autofree char *installed = pmb_debug_file_path(id, (size_t)length);
    g_autoptr(PmbImage) shared = pmb_image_open(installed, NULL);
    if (!shared)
        shared = pmb_image_open(named, NULL);
    if (!shared || !has_id(shared, id, length))
        return g_strdup_printf(
            "dwz moved part of its DWARF to %s, which %s; put the right one there", named,
            shared ? "is from another build" : "cannot be read");
    char *problem = NULL;
    info->shared = open_image(shared, &problem);
    if (info->shared)
        dwarf_setalt(info->dwarf, info->shared->dwarf);
    return problem;
}

struct pmb_debug_info *pmb_debug_info_open(const struct pmb_binary *binary, char **problem)
{
    const struct pmb_image *image =
        binary->debug && !has_dwarf(binary->image->elf) ? binary->debug : binary->image;
    if (!has_dwarf(image->elf))
        return NULL;
    g_autoptr(PmbDebugInfo) info = open_image(image, problem);
    return !info || (*problem = open_shared(info, image)) ? NULL : g_steal_pointer(&info);
}

void pmb_debug_info_free(struct pmb_debug_info *info)
{
    while (info) {
        struct pmb_debug_info *next = info->shared;
        dwarf_end(info->dwarf);
        elf_end(info->elf);
        if (info->fd >= 0)
            close(info->fd);
        g_free(info->copy);
        g_free(info);
        info = next;
    }
}

static char *explain_split(const struct pmb_binary *binary, Dwarf_Die *unit)
{
    g_autofree char *package = g_strconcat(binary->path, ".dwp", NULL);
    bool packaged = g_file_test(package, G_FILE_TEST_EXISTS);
    if (packaged && strverscmp(dwfl_version(NULL), FIRST_WITH_DWP) < 0)
        return g_strdup_printf(
            "elfutils %s cannot read %s; keep the .dwo files, or use elfutils " FIRST_WITH_DWP
            " or later",
            dwfl_version(NULL), package);
    if (packaged)
        return g_strdup_printf("%s is from another build, or damaged; make it again", package);
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute));
    if (!name)
        name = dwarf_formstring(dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    g_autofree char *path = name && folder && !g_path_is_absolute(name)
                                ? g_build_filename(folder, name, NULL)
                                : g_strdup(name ? name : "a .dwo file");
    g_autoptr(PmbImage) split = pmb_image_open(path, NULL);
    Elf_Scn *scn = split ? pmb_elf_section_named(split->elf, ".debug_info.dwo") : NULL;
    g_autofree char *wrong = scn ? unpack_section(scn) : NULL;
    if (wrong)
        return g_strdup_printf("its split DWARF in %s %s", path, wrong);
    return g_strdup_printf("its split DWARF in %s is %s; keep each build's .dwo files", path,
                           split ? "from another build" : "missing");
}

bool pmb_debug_info_entries(const struct pmb_binary *binary, Dwarf_Die *unit, Dwarf_Die *entries,
                            char **problem)
{
    uint8_t type = 0;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, entries, NULL, NULL, NULL) != 0)
        return false;
    if (type != DW_UT_skeleton)
        *entries = *unit;
    else if (!entries->addr && !*problem)
        *problem = explain_split(binary, unit);
    return entries->addr != NULL;
}
