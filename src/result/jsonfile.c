/* Loads JSON as people save it. */
#include "result/jsonfile.h"

#include "base/macros.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

struct input {
    FILE *stream;
    size_t size, total; /* as the file system has it, and as read so far */
    bool unlimited;
    int failure; /* an errno; EFBIG past the limit, EILSEQ for UTF-16 */
};

bool pmb_json_starts_document(const char *bytes, size_t length)
{
    static const char *const starts[] = {
        "{\"format\":\"pmubench-result\"", "{\"format\":\"pmubench-comparison\"",
        "{\"format\":\"pmubench-history\"", "{\"format\":\"pmubench-layout\""};
    char packed[64] = "";
    for (size_t i = 0, used = 0; i < length && used < sizeof packed - 1; i++)
        if (!bytes[i] || !strchr(" \t\r\n[", bytes[i]))
            packed[used++] = bytes[i];
    for (size_t i = 0; i < PMB_COUNT(starts); i++)
        if (strncmp(packed, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static size_t read_chunk(void *buffer, size_t size, void *data)
{
    struct input *input = data;
    size_t got = fread(buffer, 1, size, input->stream);
    if (input->total == 0 && got >= 3) {
        if (memcmp(buffer, "\xef\xbb\xbf", 3) == 0)
            memset(buffer, ' ', 3);
        else if (memcmp(buffer, "\xff\xfe", 2) == 0 || memcmp(buffer, "\xfe\xff", 2) == 0)
            input->failure = EILSEQ;
        input->unlimited = pmb_json_starts_document(buffer, got);
    }
    input->total += got;
    if (ferror(input->stream))
        input->failure = errno;
    else if (!input->unlimited && (input->size > PMB_JSON_LIMIT || input->total > PMB_JSON_LIMIT))
        input->failure = EFBIG;
    return input->failure ? (size_t)-1 : got;
}

static void explain(const char *name, const struct input *input, const json_error_t *syntax,
                    struct pmb_error *error)
{
    if (input->failure == EFBIG)
        pmb_error_set(error, PMB_ERROR_INPUT,
                      "larger than the limit of %zu MiB for a JSON file that pmubench did not save",
                      PMB_JSON_LIMIT >> 20);
    else if (input->failure == ENOMEM)
        pmb_error_set(error, PMB_ERROR_MEASURE,
                      "out of memory; reading JSON takes about ten times its size");
    else if (input->failure == EILSEQ)
        pmb_error_set(error, PMB_ERROR_INPUT, "saved as UTF-16; save it as UTF-8");
    else if (input->failure)
        pmb_error_set(error, PMB_ERROR_INPUT, "%s", strerror(input->failure));
    else if (input->total == 0)
        pmb_error_set(error, PMB_ERROR_INPUT, "is empty");
    else
        pmb_error_set(
            error, PMB_ERROR_INPUT, "line %d, column %d: %s: %s", syntax->line, syntax->column,
            json_error_code(syntax) == json_error_premature_end_of_input ? "the file is cut short"
                                                                         : "not valid JSON",
            syntax->text);
    pmb_error_prefix(error, "%s: ", name);
}

json_t *pmb_json_load(const char *path, struct pmb_error *error)
{
    bool standard = strcmp(path, "-") == 0;
    struct input input = {.stream = standard ? stdin : fopen(path, "re")};
    json_error_t syntax = {0};
    json_t *document = NULL;
    struct stat status;

    if (!input.stream || fstat(fileno(input.stream), &status) != 0) {
        input.failure = errno;
    } else {
        input.size = (size_t)status.st_size;
        errno = 0;
        document = json_load_callback(read_chunk, &input, JSON_REJECT_DUPLICATES, &syntax);
        if (!document && errno == ENOMEM) /* jansson reports that as bad syntax */
            input.failure = ENOMEM;
    }
    if (input.stream && !standard)
        fclose(input.stream);

    if (document && !input.failure)
        return document;
    json_decref(document);
    explain(standard ? "standard input" : path, &input, &syntax, error);
    return NULL;
}

bool pmb_json_check_format(const json_t *document, const char *format, int newest,
                           struct pmb_error *error)
{
    const char *found = json_string_value(json_object_get(document, "format"));
    if (!found)
        return pmb_error_set(error, PMB_ERROR_INPUT, "not a %s file: it has no \"format\"", format);
    if (strcmp(found, format) != 0)
        return pmb_error_set(error, PMB_ERROR_INPUT, "not a %s file: its \"format\" is \"%.80s\"",
                             format, found);

    double version = json_number_value(json_object_get(document, "version"));
    if (version < 1 || version != floor(version))
        return pmb_error_set(error, PMB_ERROR_INPUT, "\"version\" must be a whole number from 1");
    if (version > newest)
        return pmb_error_set(error, PMB_ERROR_INPUT,
                             "this is %s version %.0f, and pmubench %s reads up to version %d; "
                             "upgrade pmubench",
                             format, version, PACKAGE_VERSION, newest);
    return true;
}
