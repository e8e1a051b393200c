/* Decodes a range of an image with the decoder for its architecture. */
#include "elf/code.h"

GArray *pmb_code_decode(const struct pmb_image *image, GArray *relocations, uint64_t address,
                        uint64_t size)
{
    GArray *code = g_array_new(FALSE, FALSE, sizeof(struct pmb_instruction));
    uint64_t available = 0;
    const uint8_t *bytes = pmb_image_bytes(image, address, &available);
    if (image->type != ET_REL)
        relocations = NULL;
    if (bytes && image->machine == EM_X86_64)
        pmb_x86_decode(bytes, MIN(size, available), address, relocations, code);
    else if (bytes && image->machine == EM_AARCH64)
        pmb_aarch64_decode(bytes, MIN(size, available), address, relocations, code);
    return code;
}

uint64_t pmb_code_trim(const struct pmb_image *image, uint64_t address, uint64_t size)
{
    g_autoptr(GArray) code = pmb_code_decode(image, NULL, address, size);
    for (guint i = code->len; i > 0; i--) {
        const struct pmb_instruction *last = PMB_INSTRUCTION(code, i - 1);
        /* Linkers fill with traps or zeros as well as no-ops. */
        bool trap = image->machine == EM_X86_64 && last->form[0] == 0xcc;
        uint32_t word = (uint32_t)pmb_little_endian(last->form, 4);
        if (!last->nop && !trap && word != 0 && word != 0xd4d4d4d4)
            return last->address + last->length - address;
    }
    return code->len ? 0 : size;
}
