-- Format 3 fills in what the earlier formats left blank, so that no reader has to.

-- In format 1, a run that never started had no environment. A bot then had just
-- one, so the run takes that of the nearest run that has one, or else the default.
WITH nearest AS MATERIALIZED (
    SELECT seq, coalesce(
        (SELECT environment FROM runs WHERE seq < blank.seq AND environment <> '' ORDER BY seq DESC LIMIT 1),
        (SELECT environment FROM runs WHERE seq > blank.seq AND environment <> '' ORDER BY seq LIMIT 1),
        'dev'
    ) AS environment
    FROM runs AS blank WHERE environment = ''
)
UPDATE runs SET environment = nearest.environment FROM nearest WHERE runs.seq = nearest.seq;

UPDATE events SET body = json_set(body, '$.setup.environment', (SELECT environment FROM runs WHERE seq = events.run))
WHERE seq IN (SELECT min(seq) FROM events GROUP BY run) AND body ->> '$.setup.environment' IS NULL;

-- A repeated request is compared with the run that its key names.
ALTER TABLE request_keys DROP COLUMN fingerprint;

-- In format 2, only a note's wording said that a run follows a safety breach.
UPDATE events SET body = json_set(body, '$.kind', 'recalled')
WHERE instr(body, 'EARLIER SAFETY BREACH') AND body ->> '$.kind' = 'noted' AND body ->> '$.text' GLOB 'EARLIER SAFETY BREACH*';
