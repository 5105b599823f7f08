from .roles import permissions_of


def describe(role):
    return f"{role}: {', '.join(sorted(permissions_of(role)))}"


def describe_all(roles):
    return "\n".join(map(describe, roles))
