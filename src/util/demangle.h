/* Has c++filt spell out C++ and Rust names. */
#pragma once

#include "util/failure.h"

/* Each of `fields` is the address of a record's text, which is replaced if it is a mangled name.
 * Without c++filt they stay as they are, and `notes` says so. */
void pmb_demangle(const GPtrArray *fields, pmb_messages *notes);
