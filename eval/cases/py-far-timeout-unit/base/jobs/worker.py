import subprocess
import time


def work(queue, settings):
    while command := queue.take():
        subprocess.run(command, timeout=settings["timeout"], check=False)
        time.sleep(settings["poll"])
