#include "runner/review/news.h"

#include "base/task.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define NEWS_MAX (8 * MIB)

struct news {
    const struct sides *sides;
    size_t item_max;
    pthread_mutex_t lock;
    struct strings items;
    size_t to_be_seen; /* how many items there are up to the last that needs a look */
};

struct news *news_new(const struct sides *sides, size_t item_max)
{
    struct news *news = xmalloc(sizeof *news);
    *news = (struct news){.sides = sides, .item_max = item_max};
    pthread_mutex_init(&news->lock, NULL);
    return news;
}

void news_add(struct news *news, const char *text, bool needs_a_look)
{
    LOCK_SCOPE(&news->lock);
    *list_add(&news->items) = text_excerpt(text, strlen(text), news->item_max);
    if (needs_a_look)
        news->to_be_seen = news->items.count;
}

bool news_needs_a_look(struct news *news, const struct news_position *position)
{
    LOCK_SCOPE(&news->lock);
    return position->items < news->to_be_seen;
}

char *news_take(struct news *news, struct news_position *position)
{
    struct buf text = {.max = NEWS_MAX};
    const struct step_failure *failure = sides_failure(news->sides, SIDE_HEAD);
    if (failure && failure->step && !position->knows_steps) {
        cleanup_free char *output =
            text_excerpt(failure->output, strlen(failure->output), news->item_max / 4);
        buf_printf(&text, "The step `%s` failed on the head.\n%s\n", failure->step, output);
    }
    position->knows_steps = failure != NULL;
    LOCK_SCOPE(&news->lock);
    while (position->items < news->items.count)
        buf_printf(&text, "%s\n", news->items.items[position->items++]);
    return buf_take(&text);
}

void news_free(struct news *news)
{
    strings_free(&news->items);
    pthread_mutex_destroy(&news->lock);
    free(news);
}
