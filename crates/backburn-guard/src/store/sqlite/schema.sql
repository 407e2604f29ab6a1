-- Records are JSON, so that a new field needs no migration. Times are milliseconds since 1970.
CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- `touched` is null once a session has expired. `is_root` is 0 for sub-agents and forks.
CREATE TABLE sessions (id TEXT PRIMARY KEY, is_root INTEGER NOT NULL, touched INTEGER, record TEXT NOT NULL) WITHOUT ROWID;

-- `scope` is 0 for a session, 1 for an actor and 2 for everyone.
CREATE TABLE memory (
    scope INTEGER, holder TEXT, owner TEXT, key TEXT, value TEXT NOT NULL,
    PRIMARY KEY (scope, holder, owner, key)
) WITHOUT ROWID;

CREATE TABLE approvals (id TEXT PRIMARY KEY, root TEXT NOT NULL, expires INTEGER NOT NULL, record TEXT NOT NULL, sealed BLOB NOT NULL);
CREATE INDEX approvals_by_root ON approvals (root);
CREATE INDEX approvals_by_expiry ON approvals (expires);

CREATE TABLE log (number INTEGER PRIMARY KEY, root TEXT NOT NULL, entry TEXT NOT NULL);
CREATE INDEX log_by_root ON log (root);
