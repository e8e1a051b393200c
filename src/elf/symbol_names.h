/* What compilers and linkers add to the names of symbols and sections. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct pmb_symbol_name {
    size_t length; /* of the name without its suffixes */
    size_t stem;   /* of the name of the symbol that it derives from, or else its own */
    bool cold;     /* the split-off cold part of a function */
    bool derived;  /* a part or a clone of a function, which need not itself exist */
};

struct pmb_symbol_name pmb_symbol_name_parse(const char *symbol);

/* The name without its suffixes, also those within: clang calls a function's static variable
 * f.__uniq.N.variable. It is `symbol` itself, or lives in `strings`. */
const char *pmb_symbol_name_plain(const char *symbol, GStringChunk *strings);

/* A plain name without the hashes that Rust puts in it. Several instances of a generic function may
 * then have one name. It is `name` itself if that is not Rust's, or lives in `strings`. */
const char *pmb_symbol_name_unhashed(const char *name, GStringChunk *strings);

/* Names that a compiler generates for literals and labels, which differ from build to build. */
bool pmb_symbol_name_is_generated(const char *symbol);

/* The section that a linker puts an object file's section in: ".text.hot" for ".text.hot.f". */
const char *pmb_section_family(const char *section);
bool pmb_section_is_cold(const char *section);
