from .accounts import balance
from .corrections import close_account, reverse_entry

ACTIONS = {"balance": balance, "close": close_account, "reverse": reverse_entry}
