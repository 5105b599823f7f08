/* Which lines a check ran, from LCOV, Cobertura, JaCoCo or Go's profile.
 *
 * A file's *marks* are a string with a character for each line. Of two marks for one line, the
 * larger holds. */
#pragma once

#include "base/buf.h"
#include "base/deadline.h"
#include "base/json.h"

#define COVERAGE_REPORTS_BYTES_MAX (48 * MIB)
#define COVERAGE_MARKS_MAX (8 * MIB) /* of all files together */

enum { MARK_NO_CODE = '.', MARK_NOT_RUN = '0', MARK_RUN = '1' };

/* Has a jailed program read the reports, and gives the caller {PATH: MARKS} for each wanted file
 * that they mention. Paths are from the repository's root. `request` has:
 *   root    the checkout's folder in the guest, with a final slash
 *   dir     the check's folder, with a final slash unless it is empty
 *   files   {PATH: whether it is wanted}, for those and all others with one of their base names
 * `reports` holds each report's path and then its text, each with a NUL after it. */
MUST_CHECK int coverage_read(json_t **out, const json_t *request, const struct buf *reports,
                             struct deadline deadline, struct error *err);
