from .accounts import balance, close_account, reverse_entry

ACTIONS = {"balance": balance, "close": close_account, "reverse": reverse_entry}
