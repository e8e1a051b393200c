/* Opens an ELF file, refuses what is damaged, and finds its bytes by address. */
#include "elf/image.h"

#include "elf/sorted.h"
#include "elf/symbol_names.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* An object file's sections all start at 0, so each is assigned an address: page-aligned, to keep
 * its alignment, and high enough that no small constant looks like an address. */
#define OBJECT_BASE 0x10000000
#define OBJECT_ALIGNMENT 4096

static bool is_in_file(const struct pmb_image *image, uint64_t offset, uint64_t size)
{
    uint64_t length = g_bytes_get_size(image->contents);
    return offset <= length && size <= length - offset;
}

static gboolean fail_truncated(const struct pmb_image *image, const char *what, GError **error)
{
    return pmb_fail(error, PMB_ERROR_INPUT,
                    "the file is truncated or damaged: its %zu bytes end before %s; copy or build "
                    "it again",
                    g_bytes_get_size(image->contents), what);
}

static gboolean fail_damaged(GError **error)
{
    return pmb_fail(error, PMB_ERROR_INPUT, "the ELF file is damaged (%s); copy or build it again",
                    elf_errmsg(-1));
}

static gboolean check_magic(GBytes *contents, GError **error)
{
    static const struct {
        const char *magic, *complaint;
    } others[] = {
        {"#!", "this is a script, not an ELF file; name the program that it runs"},
        {"!<arch>", "this is an archive; take an object file out of it with 'ar x', or link it"},
        {"!<thin>", "this is a thin archive; name one of its object files, or link it"},
        {"BC\xc0\xde", "this is LLVM bitcode, which has no machine code yet; name the linked file"},
    };
    size_t size = 0;
    const char *bytes = g_bytes_get_data(contents, &size);
    if (size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0)
        return TRUE;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        size_t length = strlen(others[i].magic);
        if (size >= length && memcmp(bytes, others[i].magic, length) == 0)
            return pmb_fail(error, PMB_ERROR_INPUT, "%s", others[i].complaint);
    }
    return pmb_fail(error, PMB_ERROR_INPUT,
                    "%s an ELF file; name a program, a shared library or an object file",
                    size ? "this is not" : "this is empty, and so not");
}

static gboolean read_header(struct pmb_image *image, GError **error)
{
    size_t size = 0;
    char *bytes = (char *)g_bytes_get_data(image->contents, &size);
    if (size < sizeof(Elf64_Ehdr))
        return fail_truncated(image, "its ELF header does", error);
    elf_version(EV_CURRENT);
    image->elf = elf_memory(bytes, size);
    GElf_Ehdr header;
    if (!image->elf || !gelf_getehdr(image->elf, &header))
        return fail_damaged(error);
    image->machine = header.e_machine;
    image->type = header.e_type;
    if (image->type != ET_REL && image->type != ET_EXEC && image->type != ET_DYN)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "this ELF file is %s; name a program, a shared library or an object file",
                        image->type == ET_CORE ? "a core dump" : "of an unknown type");
    if (!is_in_file(image, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize))
        return fail_truncated(image, "its section headers do", error);
    return TRUE;
}

static gboolean add_section(struct pmb_image *image, struct pmb_section section, bool stored,
                            GError **error)
{
    if (stored && !is_in_file(image, section.offset, section.size))
        return fail_truncated(image, "its code and data do", error);
    if (stored)
        section.bytes = (const uint8_t *)g_bytes_get_data(image->contents, NULL) + section.offset;
    section.linked_name = image->type == ET_REL ? pmb_section_family(section.name) : section.name;
    if (section.size > 0 && section.size < UINT64_MAX - section.address)
        g_array_append_val(image->sections, section);
    return TRUE;
}

static gboolean read_sections(struct pmb_image *image, GError **error)
{
    size_t count = 0;
    size_t names = 0;
    if (elf_getshdrnum(image->elf, &count) != 0 || elf_getshdrstrndx(image->elf, &names) != 0)
        return fail_damaged(error);
    g_array_set_size(image->addresses, count);
    uint64_t next = OBJECT_BASE;
    for (size_t i = 1; i < count; i++) {
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(image->elf, i), &header))
            return fail_damaged(error);
        bool stored = header.sh_type != SHT_NOBITS;
        /* .tbss takes no room: it overlaps the section that follows. */
        if (!(header.sh_flags & SHF_ALLOC) || (!stored && (header.sh_flags & SHF_TLS)))
            continue;
        if (image->type == ET_REL) {
            header.sh_addr = next;
            next += (header.sh_size / OBJECT_ALIGNMENT + 2) * OBJECT_ALIGNMENT;
        }
        g_array_index(image->addresses, uint64_t, i) = header.sh_addr;
        const char *name = elf_strptr(image->elf, names, header.sh_name);
        struct pmb_section section = {header.sh_addr, header.sh_size, header.sh_offset,
                                      .name = name && *name ? name : "[unnamed]"};
        section.code = header.sh_flags & SHF_EXECINSTR;
        section.constant =
            !(header.sh_flags & SHF_WRITE) || g_str_has_prefix(section.name, ".data.rel.ro");
        if (!add_section(image, section, stored, error))
            return FALSE;
    }
    return TRUE;
}

/* For a file that has lost its section headers. */
static gboolean read_segments(struct pmb_image *image, GError **error)
{
    size_t count = 0;
    if (elf_getphdrnum(image->elf, &count) != 0)
        return fail_damaged(error);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(image->elf, (int)i, &header))
            return fail_damaged(error);
        struct pmb_section section = {header.p_vaddr,
                                      header.p_filesz,
                                      header.p_offset,
                                      .name = "[segment]",
                                      .code = header.p_flags & PF_X,
                                      .constant = !(header.p_flags & PF_W)};
        if (header.p_type == PT_LOAD && !add_section(image, section, true, error))
            return FALSE;
    }
    return TRUE;
}

struct pmb_image *pmb_image_new(GBytes *contents, GError **error)
{
    g_autoptr(PmbImage) image = g_new0(struct pmb_image, 1);
    image->contents = g_bytes_ref(contents);
    image->sections = g_array_new(FALSE, FALSE, sizeof(struct pmb_section));
    image->addresses = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    if (!check_magic(contents, error) || !read_header(image, error) || !read_sections(image, error))
        return NULL;
    if (image->sections->len == 0 && !read_segments(image, error))
        return NULL;
    pmb_sort_by_address(image->sections);
    return g_steal_pointer(&image);
}

struct pmb_image *pmb_image_open(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        pmb_fail(error, PMB_ERROR_INPUT, "%s", g_strerror(errno));
        return NULL;
    }
    struct stat status = {0};
    bool regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    /* "Writable" maps it privately, which libelf needs to unpack compressed sections. */
    g_autoptr(GMappedFile) file = regular ? g_mapped_file_new_from_fd(fd, TRUE, NULL) : NULL;
    close(fd);
    if (!file) {
        pmb_fail(error, PMB_ERROR_INPUT, "%s; name a program, a shared library or an object file",
                 S_ISDIR(status.st_mode) ? "this is a directory" : "this cannot be read as a file");
        return NULL;
    }
    g_autoptr(GBytes) contents = g_mapped_file_get_bytes(file);
    struct pmb_image *image = pmb_image_new(contents, error);
    if (image)
        image->path = g_strdup(path);
    return image;
}

void pmb_image_free(struct pmb_image *image)
{
    if (!image)
        return;
    elf_end(image->elf);
    g_array_unref(image->sections);
    g_array_unref(image->addresses);
    g_bytes_unref(image->contents);
    g_free(image->path);
    g_free(image);
}

const char *pmb_image_architecture(const struct pmb_image *image)
{
    const char *identity = elf_getident(image->elf, NULL);
    if (identity[EI_CLASS] != ELFCLASS64 || identity[EI_DATA] != ELFDATA2LSB)
        return "other";
    return image->machine == EM_X86_64    ? "x86_64"
           : image->machine == EM_AARCH64 ? "aarch64"
                                          : "other";
}

const char *pmb_image_kind(const struct pmb_image *image)
{
    if (image->type != ET_DYN)
        return image->type == ET_REL ? "object" : "non-pie";
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return "pie";
    /* A static PIE has no interpreter. */
    Elf_Data *dynamic = elf_getdata(pmb_image_find_scn(image, SHT_DYNAMIC), NULL);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++)
        if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
            return "pie";
    return "library";
}

const struct pmb_section *pmb_image_section_at(const struct pmb_image *image, uint64_t address)
{
    const struct pmb_section *section = pmb_at_or_below(image->sections, address);
    return section && address - section->address < section->size ? section : NULL;
}

const uint8_t *pmb_image_bytes(const struct pmb_image *image, uint64_t address, uint64_t *count)
{
    const struct pmb_section *section = pmb_image_section_at(image, address);
    *count = 0;
    if (!section || !section->bytes)
        return NULL;
    *count = section->size - (address - section->address);
    return section->bytes + (address - section->address);
}

int64_t pmb_little_endian(const uint8_t *bytes, unsigned size)
{
    uint64_t value = size > 0 && (bytes[size - 1] & 0x80) ? UINT64_MAX : 0;
    while (size > 0)
        value = value << 8 | bytes[--size];
    return (int64_t)value;
}

bool pmb_image_integer(const struct pmb_image *image, uint64_t address, unsigned size,
                       int64_t *value)
{
    uint64_t count = 0;
    const uint8_t *bytes = pmb_image_bytes(image, address, &count);
    if (!bytes || count < size)
        return false;
    *value = pmb_little_endian(bytes, size);
    return true;
}

bool pmb_image_code_address(const struct pmb_image *image, uint64_t offset, uint64_t *address)
{
    for (guint i = 0; i < image->sections->len; i++) {
        const struct pmb_section *section = PMB_SECTION(image, i);
        if (section->code && offset - section->offset < section->size) {
            *address = section->address + (offset - section->offset);
            return true;
        }
    }
    return false;
}

/* The block ends at the thread pointer on x86-64, and follows a 16-byte header on aarch64. */
uint64_t pmb_image_thread_block(const struct pmb_image *image)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
        if (segment.p_type != PT_TLS || strcmp(pmb_image_kind(image), "library") == 0)
            continue;
        uint64_t mask = MAX(segment.p_align, 1) - 1;
        return image->machine == EM_X86_64 ? -((segment.p_memsz + mask) & ~mask)
                                           : (16 + mask) & ~mask;
    }
    return 0;
}

uint64_t pmb_image_section_address(const struct pmb_image *image, size_t index)
{
    return index < image->addresses->len ? g_array_index(image->addresses, uint64_t, index) : 0;
}

Elf_Scn *pmb_image_find_scn(const struct pmb_image *image, unsigned type)
{
    Elf_Scn *scn = NULL;
    GElf_Shdr header;
    while ((scn = elf_nextscn(image->elf, scn)))
        if (gelf_getshdr(scn, &header) && header.sh_type == type)
            break;
    return scn;
}

struct pmb_symbol_table pmb_image_symbols(const struct pmb_image *image, Elf_Scn *scn)
{
    GElf_Shdr header = {0};
    gelf_getshdr(scn, &header);
    Elf_Scn *extended =
        header.sh_type == SHT_SYMTAB ? pmb_image_find_scn(image, SHT_SYMTAB_SHNDX) : NULL;
    return (struct pmb_symbol_table){image, elf_getdata(scn, NULL), elf_getdata(extended, NULL),
                                     header.sh_link};
}

bool pmb_symbol_get(const struct pmb_symbol_table *table, size_t index, struct pmb_symbol *symbol)
{
    const struct pmb_image *image = table->image;
    GElf_Sym *entry = &symbol->entry;
    Elf32_Word extended = 0;
    if (index > INT_MAX ||
        !gelf_getsymshndx(table->entries, table->extended_indexes, (int)index, entry, &extended))
        return false;
    symbol->name = elf_strptr(image->elf, table->strings, entry->st_name);
    symbol->section = entry->st_shndx == SHN_XINDEX     ? extended
                      : entry->st_shndx < SHN_LORESERVE ? entry->st_shndx
                                                        : SHN_UNDEF;
    uint64_t base = pmb_image_section_address(image, symbol->section);
    symbol->address = image->type != ET_REL ? entry->st_value : base ? base + entry->st_value : 0;
    return true;
}

const char *pmb_elf_section_name(Elf *elf, Elf_Scn *scn)
{
    size_t names = 0;
    GElf_Shdr header;
    const char *name = gelf_getshdr(scn, &header) && elf_getshdrstrndx(elf, &names) == 0
                           ? elf_strptr(elf, names, header.sh_name)
                           : NULL;
    return name && header.sh_type != SHT_NOBITS ? name : "";
}

Elf_Scn *pmb_elf_section_named(Elf *elf, const char *name)
{
    Elf_Scn *scn = NULL;
    while ((scn = elf_nextscn(elf, scn)) && strcmp(pmb_elf_section_name(elf, scn), name) != 0)
        continue;
    return scn;
}
