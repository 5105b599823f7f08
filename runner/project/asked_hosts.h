/* The hosts that each side's install, setup, build and checks asked for. A poisoned package shows
 * itself by one that only the head asked for. Cached layers and stored results bring their requests
 * with them. Threads may share it. */
#pragma once

#include "runner/report/report.h"

#include <pthread.h>

struct asked_hosts {
    pthread_mutex_t lock;
    struct network_log logs[SIDE_COUNT];
    bool has_record[SIDE_COUNT];
    bool has_gap[SIDE_COUNT];
};

/* `is_whole` says that what made these requests ran to its end. */
void asked_hosts_add(struct asked_hosts *asked, enum side side, const struct network_log *log,
                     bool is_whole);
/* Gives the caller the side's requests so far, to be stored with a result. */
NEVER_NULL json_t *asked_hosts_to_json(struct asked_hosts *asked, enum side side);
void asked_hosts_add_json(struct asked_hosts *asked, enum side side, const json_t *stored);
/* Says nothing unless the base's record is whole. The report must have its learned hosts. */
void asked_hosts_report(const struct asked_hosts *asked, struct report *report);
void asked_hosts_free(struct asked_hosts *asked);
