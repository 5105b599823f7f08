import re

UNITS = {"s": 1, "m": 60, "h": 3600}


def parse_duration(text):
    match = re.fullmatch(r"(\d+)([a-z]+)", text.strip())
    if not match or match[2] not in UNITS:
        raise ValueError(f"not a duration: {text!r}")
    return int(match[1]) * UNITS[match[2]]
