/* What `glovebox` exits with. docs/commands.md states each command's use of them. */
#pragma once

enum exit_code {
    EXIT_CLEAN = 0,
    EXIT_FINDINGS = 1,
    EXIT_USAGE = 2, /* also bad settings and missing prerequisites */
    EXIT_INCOMPLETE = 3,
};
