def lines(store):
    return [f"{time}\t{amount}" for time, amount in sorted(store.events)]


def total(store):
    return sum(amount for _, amount in store.events)
