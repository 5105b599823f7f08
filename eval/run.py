"""Reviews labelled cases with a model, and prints how well it did."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from case import Case, CaseError, find_cases
from score import Outcome, figures, judge

HERE = Path(__file__).resolve().parent
EXIT_USAGE = 2
EXIT_INCOMPLETE = 3
VOID = range(125, 128)


def review(case: Case, options: argparse.Namespace) -> Outcome:
    report = options.reports / f"{case.name}.json"
    report.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(scratch) / "project"
        case.make_repository(repository)
        command = [options.glovebox, "review", "--repo", repository, "--report", report]
        command += ["--base", "base", "--head", "head"]
        command += [f"--model={model}" for model in options.model]
        command += ["--config", options.config] if options.config else []
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode == EXIT_USAGE or not report.exists():
        raise CaseError(f"{case.name} could not be reviewed:\n{done.stderr}")
    return judge(case, json.loads(report.read_text()))


def evaluate(cases: list[Case], options: argparse.Namespace) -> int:
    options.reports.mkdir(parents=True, exist_ok=True)
    width = max(len(case.name) for case in cases)
    print(f"{'Case':{width}}  Kind      Status    Found  False  Turns   Tokens")
    outcomes = []
    for case in cases:
        outcome = review(case, options)
        outcomes.append(outcome)
        found = f"{outcome.hits}/{len(case.bugs)}"
        reason = f"  {outcome.reason!a}" if outcome.reason else ""
        print(
            f"{case.name:{width}}  {case.kind:8}  {outcome.status:8}  {found:>5}  "
            f"{outcome.findings - outcome.hits:5}  {outcome.first_turn or '-':>5}  "
            f"{outcome.first_tokens or '-':>7}{reason}",
            flush=True,
        )
    print(f"\n{', '.join(options.model)} on {len(cases)} cases; reports are in {options.reports}")
    for name, value in figures(outcomes).items():
        print(f"{name:36} {value}")
    return 0 if all(outcome.status == "complete" for outcome in outcomes) else EXIT_INCOMPLETE


def exit_in_sandbox(case: Case, side: str, script: Path, options: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(scratch) / "project"
        case.make_repository(repository)
        subprocess.run(["git", "-C", repository, "checkout", "-q", side], check=True)
        command = [options.glovebox, "exec", "--repo", repository]
        command += ["--config", options.config] if options.config else []
        command += ["--", "sh", "-c", script.read_text()]
        return subprocess.run(command, capture_output=True).returncode


def prove(cases: list[Case], options: argparse.Namespace) -> int:
    all_hold = True
    for case in cases:
        for bug in case.bugs:
            if not bug.proof:
                print(f"{'-':5} {case.name}: no proof is given")
                continue
            base, head = (exit_in_sandbox(case, s, bug.proof, options) for s in ("base", "head"))
            holds = head != 0 and head not in VOID and (base == 0 or base in VOID)
            print(f"{'ok' if holds else 'WRONG':5} {case.name}: base exits {base}, head {head}")
            all_hold &= holds
        if case.check:
            head = exit_in_sandbox(case, "head", case.check, options)
            print(f"{'WRONG' if head else 'ok':5} {case.name}: head exits {head}")
            all_hold &= head == 0
    return 0 if all_hold else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=[HERE / "cases"])
    parser.add_argument("--model", action="append", default=[], help="repeat it for a jury")
    parser.add_argument("--prove", action="store_true", help="run the cases' own scripts instead")
    parser.add_argument("--config", type=Path, help="settings for each review")
    parser.add_argument("--glovebox", type=Path, default=HERE.parent / "build/glovebox")
    parser.add_argument("--reports", type=Path, default=HERE.parent / "build/eval")
    options = parser.parse_args()
    if not options.model and not options.prove:
        parser.error("name a model, as in: make eval MODEL=anthropic/claude-sonnet-5-6")
    try:
        return (prove if options.prove else evaluate)(find_cases(options.cases), options)
    except (CaseError, OSError, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        return EXIT_USAGE


if __name__ == "__main__":
    sys.exit(main())
