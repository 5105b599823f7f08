/* JUnit XML to test results. The product calls this only in glovebox-junit, which is jailed. */
#pragma once

#include "runner/results/results.h"

/* Adds the document's tests, in its order, or marks the results incomplete. */
void junit_parse(struct test_results *results, const char *bytes, size_t length);
/* Lends the value of one of the attributes that Expat gives, or "". */
const char *xml_attribute(const char **attributes, const char *name);
