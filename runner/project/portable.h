/* Which of the cache's entries may go to another machine, and to anyone who can read Actions'
 * cache, as a fork can. An entry is portable only once this process has used it and said so here.
 * So nothing of another repository or of a pull request is, whatever else the cache holds. */
#pragma once

#include "runner/project/project.h"
#include "sandbox/layer.h"

/* Until this call, which only `prepare --save` makes, the others note nothing. Any thread may call
 * those. */
void portable_start(void);
/* Adds a value of the baseline's shelf. */
void portable_add_value(struct digest key);
/* Adds the project's kernel, and its image unless that may have needed a login. */
void portable_add_images(const struct project *project);

/* What went into a layer, besides the image and the layers below it. */
struct layer_sources {
    bool repository; /* its VM saw the repository's files */
    bool logins;     /* it may have asked a host for which the operator can set a login */
};

/* Adds the layer unless it, or one in `below`, may hold what needed a login. */
void portable_add_layer(const struct project *project, const struct layer *layer,
                        const struct box_spec *below, struct layer_sources sources);
/* Whether any of these requests may have been given a login. */
bool portable_may_have_logged_in(const struct project *project, const struct network_log *requests);
/* Adds the entries as paths in the cache, in the order of their first use. They need not exist. */
void portable_list(struct strings *out);
