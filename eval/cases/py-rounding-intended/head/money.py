from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


def to_cents(amount):
    return Decimal(amount).quantize(CENT, rounding=ROUND_HALF_UP)


def with_tax(amount, rate):
    return to_cents(Decimal(amount) * (1 + Decimal(rate)))
