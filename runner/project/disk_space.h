/* Finds room for a run on the disk that holds the cache. */
#pragma once

#include "base/workdir.h"

/* As workdir_open. If the disk is short of space, it first removes the cache's expired entries. */
MUST_CHECK int disk_space_open_workdir(struct workdir *out, struct error *err);
