from decimal import Decimal

CENT = Decimal("0.01")


def to_cents(amount):
    return Decimal(amount).quantize(CENT)


def with_tax(amount, rate):
    return to_cents(Decimal(amount) * (1 + Decimal(rate)))
