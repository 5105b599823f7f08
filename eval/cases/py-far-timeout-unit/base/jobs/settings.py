from .durations import parse_duration

DEFAULTS = {"poll": "5s", "timeout": "2m", "lease": "30s"}


def load(overrides=None):
    return {key: parse_duration(text) for key, text in (DEFAULTS | (overrides or {})).items()}
