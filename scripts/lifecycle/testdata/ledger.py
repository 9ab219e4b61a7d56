#!/usr/bin/python3
"""Commits rows to ledger.db in the working directory, until it is stopped or has made argv[1] of them.

Each row's number goes to /var/lib/acme/committed once SQLite has accepted it.
"""
import itertools
import sqlite3
import sys
import time

database = sqlite3.connect("ledger.db", timeout=60, isolation_level=None)
database.execute("pragma journal_mode = wal")
database.execute("create table if not exists entries (id integer primary key)")
with open("/var/lib/acme/committed", "a", buffering=1) as committed:
    for _ in range(int(sys.argv[1])) if sys.argv[1:] else itertools.count():
        committed.write("%d\n" % database.execute("insert into entries default values").lastrowid)
        time.sleep(0.05)
