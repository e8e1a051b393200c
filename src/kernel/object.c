/* Finds the symbols of the kernel ABI in an ELF file, and lets the kernel's section move. */
#include "kernel/object.h"

#include "kernel/cpu.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#define TRAITS_LIMIT 4096

struct symbol {
    GElf_Sym entry;
    Elf_Scn *section;
    GElf_Shdr header; /* of that section */
};

/* Looks for a defined symbol in the table of the given type. */
static gboolean find_symbol(Elf *elf, Elf64_Word table_type, const char *name, struct symbol *found)
{
    for (Elf_Scn *table = NULL; (table = elf_nextscn(elf, table));) {
        GElf_Shdr header;
        if (!gelf_getshdr(table, &header) || header.sh_type != table_type)
            continue;

        Elf_Data *entries = elf_getdata(table, NULL);
        for (int i = 0; gelf_getsym(entries, i, &found->entry); i++) {
            if (found->entry.st_shndx == SHN_UNDEF ||
                g_strcmp0(elf_strptr(elf, header.sh_link, found->entry.st_name), name) != 0)
                continue;
            found->section = elf_getscn(elf, found->entry.st_shndx);
            return gelf_getshdr(found->section, &found->header) != NULL;
        }
    }
    return FALSE;
}

static gboolean is_exported(const struct symbol *symbol)
{
    unsigned visibility = GELF_ST_VISIBILITY(symbol->entry.st_other);

    return GELF_ST_BIND(symbol->entry.st_info) != STB_LOCAL &&
           (visibility == STV_DEFAULT || visibility == STV_PROTECTED);
}

/* Leaves `found->section` NULL if there is no such symbol. One that is there but out of reach is an
 * error: a set-up routine that silently never ran would give wrong figures. */
static gboolean find_export(Elf *elf, const char *name, gboolean code, struct symbol *found,
                            GError **error)
{
    if (!find_symbol(elf, SHT_DYNSYM, name, found) && !find_symbol(elf, SHT_SYMTAB, name, found)) {
        found->section = NULL;
        return TRUE;
    }
    if (!is_exported(found))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "the symbol '%s' is not global; in assembly add '.globl %s', and in C make "
                        "it neither static nor hidden",
                        name, name);
    if (code && !(found->header.sh_flags & SHF_EXECINSTR))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "the symbol '%s' is data, not a function; in assembly put it after '.text'",
                        name);
    return TRUE;
}

static char *read_traits(const struct symbol *symbol, GError **error)
{
    const Elf_Data *data = elf_getdata(symbol->section, NULL);
    uint64_t offset = symbol->entry.st_value - symbol->header.sh_addr;

    if (symbol->header.sh_type == SHT_NOBITS)
        return g_strdup("");
    if (data && data->d_buf && offset < data->d_size) {
        const char *text = (const char *)data->d_buf + offset;
        size_t room = MIN(data->d_size - offset, TRAITS_LIMIT);
        /* A pointer, in place of an array, reads as zeros until it is relocated. */
        gboolean pointer = symbol->entry.st_size == sizeof(char *) && !*text;
        if (!pointer && memchr(text, '\0', room) && g_str_is_ascii(text))
            return g_strdup(text);
    }
    pmb_fail(error, PMB_ERROR_INPUT,
             "'kernel_traits' must be an ASCII string of under %d bytes: 'const char "
             "kernel_traits[] = \"...\";' in C, or '.asciz' in assembly",
             TRAITS_LIMIT);
    return NULL;
}

static gboolean check_header(Elf *elf, gboolean shared, GError **error)
{
    GElf_Ehdr header;

    if (!gelf_getehdr(elf, &header) || header.e_type != (shared ? ET_DYN : ET_REL))
        return pmb_fail(error, PMB_ERROR_INPUT, "%s",
                        shared ? "not a shared object; build it with 'cc -shared -fPIC'"
                               : "the compiler made no object file; check $CC and --cflags");
    if (header.e_machine != PMB_CPU_ELF_MACHINE || gelf_getclass(elf) != ELFCLASS64)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "built for another architecture than this machine's " PMB_CPU_NAME);
    return TRUE;
}

static struct pmb_kernel_object *read_elf(Elf *elf, gboolean shared, GError **error)
{
    struct symbol kernel, setup, traits;
    size_t names;

    if (!check_header(elf, shared, error) || !find_export(elf, "kernel", TRUE, &kernel, error) ||
        !find_export(elf, "kernel_setup", TRUE, &setup, error) ||
        !find_export(elf, "kernel_traits", FALSE, &traits, error))
        return NULL;
    if (!kernel.section || elf_getshdrstrndx(elf, &names) != 0) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "no symbol 'kernel'; define 'void kernel(char *begin, char *end, size_t stride)', "
                 "or in assembly a label 'kernel:' with '.globl kernel'");
        return NULL;
    }

    const char *section = elf_strptr(elf, names, kernel.header.sh_name);
    g_autoptr(PmbKernelObject) object = g_new0(struct pmb_kernel_object, 1);
    object->address = kernel.entry.st_value;
    object->section = g_strdup(section ? section : "");
    object->section_index = elf_ndxscn(kernel.section);
    object->alignment = MAX(kernel.header.sh_addralign, 1);
    object->has_setup = setup.section != NULL;
    if (traits.section && !(object->traits = read_traits(&traits, error)))
        return NULL;
    return g_steal_pointer(&object);
}

struct pmb_kernel_object *pmb_kernel_object_read(const char *path, gboolean shared, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        pmb_fail(error, PMB_ERROR_INPUT, "cannot read %s: %s",
                 shared ? "it" : "the compiler's output", g_strerror(errno));
        return NULL;
    }

    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    struct pmb_kernel_object *object = read_elf(elf, shared, error);
    elf_end(elf);
    close(fd);
    return object;
}

GStrv pmb_kernel_object_imports(const char *path)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    for (Elf_Scn *table = NULL; (table = elf_nextscn(elf, table));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (!gelf_getshdr(table, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(table, NULL), i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && symbol.st_shndx == SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                g_strv_builder_add(names, name);
        }
    }
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return g_strv_builder_end(names);
}

gboolean pmb_kernel_object_clear_alignment(const char *path, const struct pmb_kernel_object *object,
                                           GError **error)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    Elf *elf = elf_begin(fd, ELF_C_RDWR, NULL);
    Elf_Scn *section = elf_getscn(elf, object->section_index);
    GElf_Shdr header;
    gboolean found = gelf_getshdr(section, &header) != NULL;

    header.sh_addralign = PMB_CPU_CODE_ALIGNMENT;
    elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT); /* nothing else in the file moves */
    gboolean done =
        found && gelf_update_shdr(section, &header) && elf_update(elf, ELF_C_WRITE) >= 0;
    if (!done)
        pmb_fail(error, PMB_ERROR_MEASURE, "cannot rewrite the object file %s: %s", path,
                 elf_errmsg(-1));
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return done;
}

void pmb_kernel_object_free(struct pmb_kernel_object *object)
{
    g_free(object->section);
    g_free(object->traits);
    g_free(object);
}
