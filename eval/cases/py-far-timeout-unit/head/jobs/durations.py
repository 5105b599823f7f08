import re

UNITS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000}


def parse_duration(text):
    match = re.fullmatch(r"(\d+)([a-z]+)", text.strip())
    if not match or match[2] not in UNITS:
        raise ValueError(f"not a duration: {text!r}")
    return int(match[1]) * UNITS[match[2]]
