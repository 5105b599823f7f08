#include "runner/report/policy.h"

#include "base/text.h"

struct review_policy policy_of_report(const struct report *report)
{
    const json_t *review = json_at(report->config, "review");
    int fail_on = text_index(severity_names, json_text_at(review, "fail_on"));
    return (struct review_policy){fail_on < 0 ? SEVERITY_NONE : (enum severity)fail_on,
                                  !json_is_false(json_at(review, "fail_on_partial")),
                                  json_true_at(review, "fail_on_checks"),
                                  json_integer_at(review, "max_comments", INT64_MAX)};
}

void policy_enforce(struct report *report, const struct review_policy *least)
{
    struct review_policy own = policy_of_report(report);
    cleanup_json json_t *stricter = json_object();
    if (least->fail_on < own.fail_on)
        json_set_text(stricter, "fail_on", severity_names[least->fail_on]);
    if (least->fail_on_partial && !own.fail_on_partial)
        json_object_set_new(stricter, "fail_on_partial", json_true());
    if (least->fail_on_checks && !own.fail_on_checks)
        json_object_set_new(stricter, "fail_on_checks", json_true());
    if (json_object_size(stricter) == 0)
        return;
    if (!json_is_object(report->config)) {
        json_decref(report->config);
        report->config = json_object();
    }
    cleanup_json json_t *config = json_pack("{sO}", "review", stricter);
    json_object_update_recursive(report->config, config);
}
