/* This is separate from unicode.c, because the static programs link that file and must not need
 * ICU. */
#include "base/text.h"

#include <string.h>
#include <unicode/ucnv.h>

/* ICU's own callback, which also records that it was needed. */
static void escape(const void *context, UConverterToUnicodeArgs *arguments, const char *bytes,
                   int32_t length, UConverterCallbackReason reason, UErrorCode *status)
{
    ((struct decoding *)context)->has_escapes |= reason <= UCNV_IRREGULAR;
    UCNV_TO_U_CALLBACK_ESCAPE(UCNV_ESCAPE_C, arguments, bytes, length, reason, status);
}

struct decoding text_decode_from(struct buf *out, const char *bytes, size_t length,
                                 const char *encoding)
{
    struct decoding result = {0};
    int32_t size = (int32_t)SMALLER(length, INT32_MAX / DECODED_GROWTH - 1);
    int32_t room = DECODED_GROWTH * size + 1;
    cleanup_free char *text = xmalloc((size_t)room);
    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = ucnv_open(encoding, &status);
    ucnv_setToUCallBack(converter, escape, &result, NULL, NULL, &status);
    int32_t made = ucnv_toAlgorithmic(UCNV_UTF8, converter, text, room, bytes, size, &status);
    ucnv_close(converter);
    if (U_FAILURE(status) || made >= room)
        return (struct decoding){.failed = true};
    result.has_bom = made > 0 && text_starts_with(text, BYTE_ORDER_MARK);
    size_t skipped = result.has_bom ? strlen(BYTE_ORDER_MARK) : 0;
    buf_add(out, text + skipped, (size_t)made - skipped);
    return result;
}

struct decoding text_decode(struct buf *out, const char *bytes, size_t length)
{
    return text_decode_from(out, bytes, length, "UTF-8");
}
