out=$(mktemp)
cc -I. -o "$out" list.c history.c -x c - <<'END' || exit 125
#include <assert.h>
#include "list.h"
void history_record(struct list *history, int edit);
int history_undo(struct list *history);
int main(void)
{
    struct list history = {0};
    for (int edit = 1; edit <= 5; edit++)
        history_record(&history, edit);
    assert(history_undo(&history) == 5 && history_undo(&history) == 4);
}
END
"$out"
