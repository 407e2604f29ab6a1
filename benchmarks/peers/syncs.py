"""Checks that both stores run SQLite with a write-ahead log and `synchronous = NORMAL`.

That setting belongs to a connection, so it is read from the system calls: NORMAL syncs only at checkpoints, FULL at
each commit, and OFF never. Runs under strace, and is given the file that strace writes.
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from engines import Omnigent, StoredBackburn
from workload import Script, rules

# Each changes a page at least, and a checkpoint comes after 1,000 pages.
WRITES = 1_100


def check(engine: StoredBackburn | Omnigent, trace: Path) -> str:
    script, session, [rule] = Script(), engine.start(), rules(1)
    before = trace.read_text().count("sync(")
    engine.check(session, [script.call(rule, sends=False) for _ in range(WRITES)])
    syncs = trace.read_text().count("sync(") - before
    with closing(sqlite3.connect(engine.database)) as connection:
        [journal] = connection.execute("PRAGMA journal_mode").fetchone()
    if journal != "wal" or not 0 < syncs < WRITES / 10:
        sys.exit(f"{engine.package} is not on WAL and NORMAL: journal {journal}, {syncs} syncs in {WRITES} writes")
    return f"`{engine.package}` {syncs}"


if __name__ == "__main__":
    counts = [check(kind(rules(1)), Path(sys.argv[1])) for kind in (StoredBackburn, Omnigent)]
    print(
        f"Both stores have a write-ahead log, synced at checkpoints. Syncs in {WRITES:,} writes: {', '.join(counts)}."
    )
