import subprocess
import time


def work(queue, settings):
    while command := queue.take():
        subprocess.run(command, timeout=settings["timeout"] / 1000, check=False)
        time.sleep(settings["poll"] / 1000)
