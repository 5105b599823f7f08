from bisect import bisect_left


def usage(store, start, end):
    first = bisect_left(store.events, (start,))
    last = bisect_left(store.events, (end,))
    return sum(amount for _, amount in store.events[first:last])


def invoice(store, start, end, cents_each):
    return usage(store, start, end) * cents_each
