/* Finds the separate files that hold a binary's symbols and DWARF. Nothing is downloaded. */
#pragma once

#include "elf/image.h"

/* The debug file of an image, or NULL. If the image names one that is missing, or that belongs to
 * another build, `problem` says so. */
struct pmb_image *pmb_debug_file_open(const struct pmb_image *image, char **problem);

/* Where a debug file with this build id is installed. */
char *pmb_debug_file_path(const uint8_t *id, size_t length);
/* The folder that a file really lies in, past any symbolic link. */
char *pmb_real_folder(const char *path);
