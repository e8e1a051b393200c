/* What the sources of event names share. */
#include "event/lookup.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum pmb_lookup pmb_refuse(struct pmb_error *error, const char *format, ...)
{
    char message[sizeof error->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    pmb_error_set(error, PMB_ERROR_INPUT, "%s", message);
    return PMB_REFUSED;
}

void pmb_name_copy(char *to, const char *from)
{
    size_t length = strnlen(from, PMB_NAME_LIMIT - 1);
    memmove(to, from, length);
    to[length] = '\0';
}

void pmb_name_lower(char *to, const char *from)
{
    pmb_name_copy(to, from);
    for (; *to; to++)
        if (*to >= 'A' && *to <= 'Z')
            *to += 'a' - 'A';
}

bool pmb_name_number(const char *text, int base, uint64_t *value)
{
    if (!isxdigit((unsigned char)text[0]))
        return false;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : base);
    return !errno && !*end;
}
