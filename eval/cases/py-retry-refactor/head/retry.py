import time


def retry(action, attempts=3, sleep=time.sleep):
    for tried in range(attempts - 1):
        try:
            return action()
        except OSError:
            sleep(2**tried)
    return action()
