"""The smallest program that the recipe beside it needs: a daemon and a check."""

import configparser
import platform
import sys
import time


def serve(path):
    settings = configparser.ConfigParser()
    settings.read(path)
    interval = settings.getint("fleet", "interval")
    while True:
        print("running on Python", platform.python_version(), flush=True)
        time.sleep(interval)


def call():
    import ssl  # Late, as real agents import: an upgrade must not have taken it away.

    print("Python", platform.python_version(), "with", ssl.OPENSSL_VERSION)


if __name__ == "__main__":
    {"serve": serve, "call": call}[sys.argv[1]](*sys.argv[2:])
