from .guards import needs_role


@needs_role("clerk")
def balance(user, account):
    entries = [entry["amount"] for entry in account["entries"]]
    return account["opening"] + sum(entries)
