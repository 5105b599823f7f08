#include "runner/finding/words.h"

#include "base/text.h"

#include <string.h>
#include <unicode/uchar.h>

enum { WORD_LENGTH_MIN = 4, STEM_LENGTH = 6, WORD_LENGTH_MAX = 40 };

static bool is_read_in_pairs(uint32_t letter)
{
    static const uint32_t ranges[][2] = {
        {0x0e00, 0x109f},   /* Thai, Lao, Tibetan, Myanmar */
        {0x1780, 0x17ff},   /* Khmer */
        {0x3040, 0x9fff},   /* kana and ideographs */
        {0xac00, 0xd7af},   /* Hangul */
        {0x20000, 0x3ffff}, /* rarer ideographs */
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (letter >= ranges[i][0] && letter <= ranges[i][1])
            return true;
    return false;
}

static void add_word(struct strings *words, const uint32_t *letters, size_t count)
{
    cleanup_buf struct buf word = {.max = 4 * WORD_LENGTH_MAX};
    for (size_t i = 0; i < count; i++)
        utf8_encode(&word, letters[i]);
    if (words->count < WORDS_MAX && !strings_contain(words, buf_text(&word)))
        strings_add(words, buf_text(&word));
}

void words_add(struct strings *words, const char *text)
{
    uint32_t word[WORD_LENGTH_MAX];
    size_t length = 0;
    bool is_identifier = false;
    uint32_t previous = 0;
    /* The final NUL is read too, to end the last word. */
    for (const char *end = text + strlen(text) + 1; text < end && words->count < WORDS_MAX;) {
        uint32_t letter = 0;
        size_t bytes = utf8_decode(&letter, text, (size_t)(end - text));
        text += LARGER(bytes, 1);
        bool in_pairs = is_read_in_pairs(letter);
        if (in_pairs && is_read_in_pairs(previous))
            add_word(words, (const uint32_t[]){previous, letter}, 2);
        previous = letter;
        bool is_letter = u_isUAlphabetic((UChar32)letter);
        if (!in_pairs && (is_letter || letter == '_' || u_isdigit((UChar32)letter))) {
            if (length < WORD_LENGTH_MAX)
                word[length++] = (uint32_t)u_tolower((UChar32)letter);
            is_identifier |= !is_letter;
            continue;
        }
        if (length >= WORD_LENGTH_MIN)
            add_word(words, word, is_identifier ? length : SMALLER(length, STEM_LENGTH));
        length = 0;
        is_identifier = false;
    }
}
