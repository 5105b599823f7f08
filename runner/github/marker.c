#include "runner/github/marker.h"

#include "base/text.h"
#include "runner/common/pattern.h"
#include "runner/render/markdown.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MARKER_LINE_MAX (256 * KIB)

static const char *const kind_names[] = {"summary", "finding", "review", "answer", NULL};

bool marker_word_is_valid(const char *text)
{
    return strlen(text) <= MARKER_WORD_MAX && pattern_occurs("^[\\w.-]+\\z", text);
}

static char *pack(const json_t *data)
{
    cleanup_free char *text = json_print(data, 0);
    size_t length = strlen(text);
    uLongf size = compressBound(length);
    cleanup_free unsigned char *packed = xmalloc(size);
    if (length > MARKER_JSON_MAX || compress(packed, &size, (const Bytef *)text, length) != Z_OK)
        return NULL;
    char *encoded = xmalloc(4 * (size / 3 + 1) + 1);
    EVP_EncodeBlock((unsigned char *)encoded, packed, (int)size);
    return encoded;
}

static json_t *unpack(const char *encoded)
{
    size_t length = strlen(encoded);
    cleanup_free unsigned char *packed = xmalloc(length + 1);
    int size = EVP_DecodeBlock(packed, (const unsigned char *)encoded, (int)length);
    uLongf text_length = MARKER_JSON_MAX;
    cleanup_free char *text = xmalloc(text_length);
    json_t *data = NULL;
    struct error ignored;
    if (size <= 0 || uncompress((Bytef *)text, &text_length, packed, (uLong)size) != Z_OK ||
        json_parse(&data, text, text_length, &ignored) < 0)
        return NULL;
    return data;
}

char *marker_write(const struct marker *marker, size_t max)
{
    cleanup_free char *data = marker->data ? pack(marker->data) : xstrdup("-");
    if (!data)
        return NULL;
    cleanup_free char *line =
        xasprintf(MARKER_OPENING ":%s v%d %s %s %s -->", kind_names[marker->kind], MARKER_VERSION,
                  marker->workflow, marker->key, data);
    return strlen(line) <= max ? TAKE(line) : NULL;
}

bool marker_read(struct marker *out, const char *comment)
{
    enum { KIND, VERSION, WORKFLOW, KEY, DATA, CLOSING, WORD_COUNT };
    if (!comment || !text_starts_with(comment, MARKER_OPENING ":"))
        return false;
    comment += strlen(MARKER_OPENING ":");
    size_t length = strcspn(comment, "\r\n");
    cleanup_free char *line = xstrndup(comment, SMALLER(length, MARKER_LINE_MAX));
    char *rest = line;
    const char *words[WORD_COUNT];
    for (size_t i = 0; i < WORD_COUNT; i++)
        words[i] = text_or(strsep(&rest, " "), "");
    int kind = text_index(kind_names, words[KIND]);
    int64_t version = 0;
    if (kind < 0 || words[VERSION][0] != 'v' ||
        !text_to_integer(&version, words[VERSION] + 1, 1, INT32_MAX) ||
        !marker_word_is_valid(words[WORKFLOW]) || !marker_word_is_valid(words[KEY]) ||
        strcmp(words[CLOSING], "-->") != 0)
        return false;
    *out = (struct marker){(enum marker_kind)kind, xstrdup(words[WORKFLOW]), xstrdup(words[KEY]),
                           version == MARKER_VERSION ? unpack(words[DATA]) : NULL};
    return true;
}

void marker_free(struct marker *marker)
{
    free(marker->workflow);
    free(marker->key);
    json_decref(marker->data);
    *marker = (struct marker){0};
}
