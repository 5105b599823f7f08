import time


def retry(action, attempts=3, sleep=time.sleep):
    tried = 0
    while True:
        try:
            return action()
        except OSError:
            tried += 1
            if tried >= attempts:
                raise
            sleep(2 ** (tried - 1))
