-- Records are JSON in text columns, which PostgreSQL does not parse. Names are bytes, since they may hold NUL, and rows
-- are found by a digest of their names, since an index entry has a size limit. Times are milliseconds since 1970.
-- A row's `version` is a random number that changes with each write.
CREATE TABLE backburn.meta (format integer NOT NULL, fingerprint bytea NOT NULL, secret bytea);

-- `touched` is null once a session has expired. Indexing only its hour leaves the index alone on most writes.
CREATE TABLE backburn.sessions (
    id bytea PRIMARY KEY, version bigint NOT NULL, record text NOT NULL,
    is_root boolean NOT NULL, actor bytea, lowercase_names bytea NOT NULL,
    touched bigint, hour bigint GENERATED ALWAYS AS (touched / 3600000) STORED
) WITH (fillfactor = 80);
CREATE INDEX ON backburn.sessions (hour);

-- `scope` is 0 for a session, 1 for an actor and 2 for everyone. The first 16 bytes of `id` stand for the holder.
CREATE TABLE backburn.memory (
    id bytea PRIMARY KEY, version bigint NOT NULL, record text NOT NULL,
    scope smallint NOT NULL, holder bytea NOT NULL, owner bytea NOT NULL, key bytea NOT NULL
) WITH (fillfactor = 80);
CREATE INDEX ON backburn.memory (scope, sha256(owner)) WHERE scope > 0;

CREATE TABLE backburn.approvals (
    id bytea PRIMARY KEY, version bigint NOT NULL, record text NOT NULL,
    root_id bytea NOT NULL, expires bigint NOT NULL, sealed bytea NOT NULL
);
CREATE INDEX ON backburn.approvals (root_id);
CREATE INDEX ON backburn.approvals (expires);

CREATE TABLE backburn.log (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    root_id bytea NOT NULL, root bytea NOT NULL, entry text COLLATE "C" NOT NULL
);
CREATE INDEX ON backburn.log (root_id, number);

-- The rows with these ids in these tables: 0 for memory, 1 for sessions and 2 for approvals.
CREATE FUNCTION backburn.look_up(tables smallint[], ids bytea[])
RETURNS TABLE (id bytea, version bigint, record text, sealed bytea) LANGUAGE sql STABLE AS $$
    SELECT wanted.id, found.* FROM unnest(tables, ids) AS wanted (place, id) LEFT JOIN LATERAL (
        SELECT version, record, NULL::bytea FROM backburn.memory m WHERE wanted.place = 0 AND m.id = wanted.id
        UNION ALL SELECT version, record, NULL FROM backburn.sessions s WHERE wanted.place = 1 AND s.id = wanted.id
        UNION ALL SELECT version, record, sealed FROM backburn.approvals a WHERE wanted.place = 2 AND a.id = wanted.id
        LIMIT 1
    ) AS found ON true
$$;

-- Locks all that a transaction read or writes. If what it read is still so, writes and returns nothing. If not, returns
-- what is stored now. Without `may_wait`, a lock that is taken gives one row of nulls.
CREATE FUNCTION backburn.settle(
    may_wait boolean, locks bigint[], exclusive boolean[],
    read_tables smallint[], read_ids bytea[], read_versions bigint[],
    new_version bigint, expired bytea[],
    session_ids bytea[], session_records text[], are_roots boolean[], actors bytea[], names bytea[], touches bigint[],
    cell_ids bytea[], cell_records text[], scopes smallint[], holders bytea[], owners bytea[], keys bytea[],
    approval_ids bytea[], approval_records text[], approval_roots bytea[], expiries bigint[], seals bytea[],
    log_root_id bytea, log_root bytea, log_entry text
) RETURNS TABLE (id bytea, version bigint, record text, sealed bytea) LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    is_locked boolean;
BEGIN
    -- A transaction that lists or expires takes this lock for itself alone.
    is_locked := pg_advisory_xact_lock_shared(1112228430, 1) IS NOT NULL;
    FOR i IN 1..cardinality(locks) LOOP
        is_locked := CASE
            WHEN may_wait AND exclusive[i] THEN pg_advisory_xact_lock(locks[i]) IS NOT NULL
            WHEN may_wait THEN pg_advisory_xact_lock_shared(locks[i]) IS NOT NULL
            WHEN exclusive[i] THEN pg_try_advisory_xact_lock(locks[i])
            ELSE pg_try_advisory_xact_lock_shared(locks[i])
        END;
        IF NOT is_locked THEN
            RETURN NEXT;
            RETURN;
        END IF;
    END LOOP;

    IF EXISTS (
        SELECT FROM unnest(read_tables, read_ids, read_versions) AS seen (place, id, version)
        WHERE seen.version IS DISTINCT FROM CASE seen.place
            WHEN 0 THEN (SELECT m.version FROM backburn.memory m WHERE m.id = seen.id)
            WHEN 1 THEN (SELECT s.version FROM backburn.sessions s WHERE s.id = seen.id)
            ELSE (SELECT a.version FROM backburn.approvals a WHERE a.id = seen.id)
        END
    ) THEN
        RETURN QUERY SELECT * FROM backburn.look_up(read_tables, read_ids);
        RETURN;
    END IF;

    FOR i IN 1..cardinality(expired) LOOP
        DELETE FROM backburn.memory WHERE id > expired[i] AND id <= expired[i] || decode(repeat('ff', 16), 'hex');
        DELETE FROM backburn.approvals WHERE root_id = expired[i];
        DELETE FROM backburn.log WHERE root_id = expired[i];
    END LOOP;
    FOR i IN 1..cardinality(session_ids) LOOP
        INSERT INTO backburn.sessions
        VALUES (session_ids[i], new_version, session_records[i], are_roots[i], actors[i], names[i], touches[i])
        ON CONFLICT (id) DO UPDATE SET (version, record, is_root, actor, lowercase_names, touched) =
            (new_version, excluded.record, excluded.is_root, excluded.actor, excluded.lowercase_names, excluded.touched);
    END LOOP;
    IF cardinality(cell_ids) > 0 THEN
        INSERT INTO backburn.memory
        SELECT cell.id, new_version, cell.record, cell.scope, cell.holder, cell.owner, cell.key
        FROM unnest(cell_ids, cell_records, scopes, holders, owners, keys) AS cell (id, record, scope, holder, owner, key)
        WHERE cell.record IS NOT NULL
        ON CONFLICT (id) DO UPDATE SET (version, record) = (new_version, excluded.record);
    END IF;
    IF array_position(cell_records, NULL) IS NOT NULL THEN
        DELETE FROM backburn.memory
        WHERE id = ANY (ARRAY(SELECT cell.id FROM unnest(cell_ids, cell_records) AS cell (id, record) WHERE cell.record IS NULL));
    END IF;
    FOR i IN 1..cardinality(approval_ids) LOOP
        INSERT INTO backburn.approvals
        VALUES (approval_ids[i], new_version, approval_records[i], approval_roots[i], expiries[i], seals[i])
        ON CONFLICT (id) DO UPDATE SET (version, record, root_id, expires, sealed) =
            (new_version, excluded.record, excluded.root_id, excluded.expires, excluded.sealed);
    END LOOP;
    IF log_entry IS NOT NULL THEN
        is_locked := pg_advisory_xact_lock_shared(1112228430, 2) IS NOT NULL;
        INSERT INTO backburn.log (root_id, root, entry) VALUES (log_root_id, log_root, log_entry);
    END IF;
END
$$;

-- The number up to which the log is whole. Numbers are drawn before their commits, so this waits for those under way.
CREATE FUNCTION backburn.log_end() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(1112228430, 2);
    RETURN (SELECT coalesce(max(number), 0) FROM backburn.log);
END
$$;
