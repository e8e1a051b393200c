/* A program, library or object file as a list of functions. To list them:
 *
 *     g_autoptr(PmbBinary) binary = pmb_binary_open(path, error);
 *     for (guint i = 0; binary && i < binary->functions->len; i++) {
 *         const struct pmb_function *function = binary->functions->pdata[i];
 *         ... function->name, function->address, function->size ...
 */
#pragma once

#include "elf/image.h"

/* The code under one symbol: a function, or a piece of it such as f.cold or f.part.0. */
struct pmb_part {
    uint64_t address, size;
    const char *symbol;
    const char *section;
    struct pmb_function *function;
    bool cold;          /* by its symbol or its section */
    bool alias;         /* an earlier part names the same code */
    const char *source; /* the path that DWARF gives, or NULL */
    /* Where the symbol table says it comes from. */
    bool global;
    const char *file;
    guint unit; /* tells apart files of one name; 0 if unknown */
};

/* A function of the source, with the parts and clones that the compiler made of it. */
struct pmb_function {
    const char *name;   /* without the compiler's suffixes */
    const char *key;    /* what it is paired by: `name` itself, or a Rust name without hashes */
    const char *source; /* the path of its compilation unit, or NULL */
    uint64_t address;   /* of its first part */
    uint64_t size;      /* of all its parts */
    GPtrArray *parts;   /* the function proper first, the rest in order of their symbols */
    guint index;        /* among the binary's functions */
};

/* A variable or a table, or a label if its size is 0. */
struct pmb_variable {
    uint64_t address, size;
    const char *name; /* without suffixes and hashes; NULL if the compiler generated it */
};

static inline bool pmb_function_is_rust(const struct pmb_function *function)
{
    return function->key != function->name;
}

#define PMB_PART(function, index) ((const struct pmb_part *)(function)->parts->pdata[index])

struct pmb_span {
    uint64_t address, size;
};

struct pmb_binary {
    char *path;
    struct pmb_image *image;
    struct pmb_image *debug; /* the separate debug file, or NULL */
    bool stripped;           /* only exported functions have names */
    bool has_dwarf;
    char *debug_problem;   /* why debug information that it has or names is not read, or NULL */
    GPtrArray *functions;  /* by address */
    GArray *parts;         /* of struct pmb_part, by address */
    GArray *variables;     /* of struct pmb_variable, by address */
    GArray *labels;        /* likewise */
    GArray *thread_locals; /* likewise, by offset in the thread-local block */
    GArray *frames;        /* of struct pmb_span: functions that the unwind table knows */
    GStringChunk *strings;
};
typedef struct pmb_binary PmbBinary;

/* Errors name the file. */
struct pmb_binary *pmb_binary_open(const char *path, GError **error);
/* Takes ownership of the image. */
struct pmb_binary *pmb_binary_new(struct pmb_image *image, const char *path);
void pmb_binary_free(struct pmb_binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbBinary, pmb_binary_free)

/* The part that holds `address`, never an alias; or NULL. */
const struct pmb_part *pmb_binary_part(const struct pmb_binary *binary, uint64_t address);
/* The part after `part` if it is an alias of the same code; else NULL. */
const struct pmb_part *pmb_binary_next_alias(const struct pmb_binary *binary,
                                             const struct pmb_part *part);
/* A part's address as readelf shows it, which in an object file is its offset in its section. */
uint64_t pmb_binary_shown_address(const struct pmb_binary *binary, uint64_t address);

/* The steps of pmb_binary_new that have files of their own. */

/* Fills in the parts, variables, labels and frames, and `stripped`. No part has a function yet. */
void pmb_symbols_read(struct pmb_binary *binary);

/* Gives each part that DWARF covers its source, and sets `has_dwarf` and `debug_problem`. */
void pmb_dwarf_read_sources(struct pmb_binary *binary);
