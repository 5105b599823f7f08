from .guards import needs_role


@needs_role("manager")
def close_account(user, account):
    if account.get("closed_by"):
        raise ValueError("the account is closed already")
    account["closed_by"] = user["name"]
    return account["opening"] + sum(entry["amount"] for entry in account["entries"])


def reverse_entry(user, account, number):
    original = account["entries"][number]
    if original.get("reversed"):
        raise ValueError("the entry is reversed already")
    original["reversed"] = True
    account["entries"].append({"amount": -original["amount"], "by": user["name"]})
