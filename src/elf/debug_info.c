/* Opens DWARF for libdw, and makes up for what that does not do. libelf unpacks zstd only from
 * 0.189 on, and only if it was built to. libdw takes a dwz file without checking its build id. */
#include "elf/debug_info.h"

#include "elf/debug_file.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#define COMPRESS_ZSTD 2  /* ELFCOMPRESS_ZSTD, which glibc has from 2.37 on */
#define MOST_RATIO 32768 /* zstd packs a block of 128 KiB into no less than 4 bytes */
#define FIRST_WITH_DWP "0.191"

static const char *section_name(Elf *elf, Elf_Scn *scn, GElf_Shdr *header)
{
    size_t names = 0;
    const char *name = gelf_getshdr(scn, header) && elf_getshdrstrndx(elf, &names) == 0
                           ? elf_strptr(elf, names, header->sh_name)
                           : NULL;
    return name && header->sh_type != SHT_NOBITS ? name : "";
}

static Elf_Scn *find_section(Elf *elf, const char *name)
{
    Elf_Scn *scn = NULL;
    GElf_Shdr header;
    while ((scn = elf_nextscn(elf, scn)) && strcmp(section_name(elf, scn, &header), name) != 0)
        continue;
    return scn;
}

static bool has_dwarf(Elf *elf)
{
    return find_section(elf, ".debug_info") || find_section(elf, ".zdebug_info");
}

/* libzstd is loaded only here, so that it is not needed to build or to run. Returns what is wrong,
 * or NULL. */
static const char *unpack_zstd(struct pmb_debug_info *info, Elf_Scn *scn, GElf_Shdr *header,
                               size_t size)
{
    static size_t (*decompress)(void *, size_t, const void *, size_t);
    void *library = decompress ? NULL : dlopen("libzstd.so.1", RTLD_NOW);
    if (library)
        *(void **)&decompress = dlsym(library, "ZSTD_decompress");
    if (!decompress)
        return "is compressed with zstd; install libzstd, or link with "
               "-Wl,--compress-debug-sections=zlib";
    Elf_Data *data = elf_getdata(scn, NULL);
    size_t skipped = gelf_fsize(info->elf, ELF_T_CHDR, 1, EV_CURRENT);
    bool sane = data && data->d_size > skipped && size / MOST_RATIO <= data->d_size;
    void *bytes = sane ? g_try_malloc(size) : NULL;
    g_ptr_array_add(info->buffers, bytes);
    if (!bytes ||
        decompress(bytes, size, (char *)data->d_buf + skipped, data->d_size - skipped) != size)
        return "is compressed with zstd, and damaged; build it again";
    data->d_buf = bytes;
    data->d_size = size;
    data->d_type = ELF_T_BYTE;
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    return gelf_update_shdr(scn, header) ? NULL : "cannot be unpacked";
}

/* libdw would pass over a section that it cannot unpack, without a word. */
static char *unpack(struct pmb_debug_info *info)
{
    GElf_Shdr header;
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(info->elf, scn));) {
        const char *name = section_name(info->elf, scn, &header);
        GElf_Chdr packing;
        if (!g_str_has_prefix(name, ".debug_") || !(header.sh_flags & SHF_COMPRESSED) ||
            !gelf_getchdr(scn, &packing) || elf_compress(scn, 0, 0) >= 0)
            continue;
        const char *wrong = packing.ch_type == COMPRESS_ZSTD
                                ? unpack_zstd(info, scn, &header, packing.ch_size)
                            : packing.ch_type == ELFCOMPRESS_ZLIB
                                ? "is compressed with zlib, and damaged; build it again"
                                : "is compressed in an unknown way; link with "
                                  "-Wl,--compress-debug-sections=zlib";
        if (wrong)
            return g_strdup_printf("its section %s %s", name, wrong);
    }
    return NULL;
}

/* libdw looks for .dwo and .dwp files beside the file behind the descriptor, so it gets one. */
static struct pmb_debug_info *open_image(const struct pmb_image *image, char **problem)
{
    g_autoptr(PmbDebugInfo) info = g_new0(struct pmb_debug_info, 1);
    info->buffers = g_ptr_array_new_with_free_func(g_free);
    info->fd = image->path ? open(image->path, O_RDONLY | O_CLOEXEC) : -1;
    if (info->fd >= 0) {
        info->elf = elf_begin(info->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    } else {
        size_t size = g_bytes_get_size(image->contents);
        g_ptr_array_add(info->buffers, g_memdup2(g_bytes_get_data(image->contents, NULL), size));
        info->elf = elf_memory(info->buffers->pdata[0], size);
    }
    if ((*problem = unpack(info)))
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
    Elf_Data *data = elf_getdata(find_section(elf, ".debug_sup"), NULL);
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
        g_ptr_array_unref(info->buffers);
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
    Elf_Scn *scn = split ? find_section(split->elf, ".debug_info.dwo") : NULL;
    GElf_Chdr packing;
    if (scn && gelf_getchdr(scn, &packing) && packing.ch_type == COMPRESS_ZSTD &&
        elf_compress(scn, 0, 0) < 0)
        return g_strdup_printf(
            "elfutils %s cannot read %s, which is compressed with zstd; compress "
            "it with zlib",
            dwfl_version(NULL), path);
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
