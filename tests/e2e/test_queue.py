"""The checks on a merge queue's commit."""

from support.hosted import hosted_pull


def test_two_changes_that_pass_alone_and_break_together_are_not_merged(repo, tmp_path):
    with hosted_pull(repo, tmp_path) as pr:
        pr.hub.may_write.add("statuses")
        config = pr.config(
            "checks: ['! { grep BUG a.txt && test -e c.txt; }']\nreview: {fail_on_checks: true}"
        )
        pr.publish()
        pr.open_passing_pull(8, {"c.txt": "c\n"})
        pr.open_passing_pull(9, {"d.txt": "d\n"})
        first, _, last = (pr.hub.enqueue(number) for number in (7, 8, 9))
        assert pr.run(pr.queue_event(first), *config).outcome == (0, "complete")

        # The entry ahead has the break already, and the target branch does not.
        step = pr.run(pr.queue_event(last), *config)
        assert step.code == 1 and step.report["checks"][0]["result"] == "broken", step
        assert pr.hub.merge_from_queue() == [7] and not pr.model.requests
