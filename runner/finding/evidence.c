#include "runner/finding/evidence.h"

#include "base/text.h"
#include "runner/common/pattern.h"

#include <string.h>

/* The codes 125 to 128 usually mean that a command could not be run. Higher ones mean a signal. */
enum { EXIT_FAILURE_MAX = 124, EXIT_SIGNAL_BASE = 128 };

enum replay_result replay_judge(int64_t exit, const char *output, const char *expect)
{
    if (exit == NO_VALUE)
        return REPLAY_UNKNOWN;
    if (exit == 0)
        return REPLAY_PASSES;
    bool failed = exit <= EXIT_FAILURE_MAX || exit > EXIT_SIGNAL_BASE;
    return failed && (!expect || strstr(output, expect)) ? REPLAY_SHOWS_FAULT
                                                         : REPLAY_OTHER_FAILURE;
}

enum evidence evidence_of(const struct side_replay *head, const struct side_replay *base)
{
    /* A script that lacked a program may have passed only because its test never ran. */
    if (head->result == REPLAY_PASSES && !head->missing)
        return EVIDENCE_REFUTED;
    if (head->result != REPLAY_SHOWS_FAULT || base->result == REPLAY_UNKNOWN)
        return EVIDENCE_UNVERIFIED;
    bool only_base_lacks = base->missing && !text_equal(base->missing, head->missing);
    /* A program or module that only the head fails to find is a dependency that the change added,
     * so that counts as a regression too. */
    if (base->result == REPLAY_PASSES && !only_base_lacks)
        return EVIDENCE_REGRESSION;
    if (head->missing)
        return EVIDENCE_UNVERIFIED;
    if (only_base_lacks || base->lacks_code)
        return EVIDENCE_DEMONSTRATED;
    /* A script's own exit code of 125 does not show that the code is new. */
    return base->result == REPLAY_SHOWS_FAULT ? EVIDENCE_PREEXISTING : EVIDENCE_UNCOMPARED;
}

char *script_stub(const char *script)
{
    static const char *const ways[] = {
        "sys\\.modules(\\[[^]\\n]*\\] *=[^=]|\\.(setdefault|update)\\()",
        "\\bmock\\.patch\\b|\\bmock import [^\\n;]*\\bpatch\\b|\\bmonkeypatch\\.setattr\\(",
        "\\b(jest|vi)\\.(mock|doMock)\\(|\\bmock\\.(module|method)\\(|\\bsinon\\.stub\\(",
        "require\\.cache\\[[^\\n]*\\] *=[^=]|\\._load *=[^=]|\\bproxyquire\\b",
        "> *[\"']?[^ \\n]*\\b(node_modules|site-packages)/",
        "\\$LOADED_FEATURES *<<|\\bMockito\\.|-Wl,--wrap",
    };
    for (size_t i = 0; script && i < COUNT_OF(ways); i++) {
        cleanup_pattern struct pattern *way = pattern_compile(ways[i]);
        if (pattern_find(way, script, strlen(script), 0))
            return xstrdup(pattern_group(way, 0));
    }
    return NULL;
}

enum evidence evidence_with_stubs(enum evidence evidence)
{
    return SMALLER(evidence, EVIDENCE_STUBBED);
}

bool evidence_bears_out(enum evidence now, enum evidence reported)
{
    if (now == EVIDENCE_STUBBED || reported == EVIDENCE_STUBBED)
        return evidence_with_stubs(now) == evidence_with_stubs(reported);
    return now == reported || (now == EVIDENCE_UNCOMPARED && reported == EVIDENCE_DEMONSTRATED);
}

char *evidence_why_unverified(const struct finding *finding)
{
    if (!finding->reproducer)
        return xstrdup("no reproducer was run");
    list_each (run, &finding->runs) {
        if (run->missing && run->side == SIDE_HEAD)
            return xasprintf("the reproducer needs `%s`, which was not found", run->missing);
        if (run->exit == NO_VALUE && !run->with_fix)
            return xasprintf("the reproducer did not finish on the %s", side_names[run->side]);
    }
    return xstrdup("the reproducer gave no clear result");
}
