from functools import wraps


def needs_role(role):
    def guard(action):
        @wraps(action)
        def guarded(user, *arguments):
            if role not in user["roles"]:
                raise PermissionError(f"{action.__name__} needs the role {role}")
            return action(user, *arguments)

        return guarded

    return guard
