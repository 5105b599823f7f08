#pragma once

#include "runner/project/detect/detection.h"

/* Finds the parts, and selects none. The product calls this only in glovebox-detect. */
void rules_apply(struct detection *out, const struct detect_tree *tree);
