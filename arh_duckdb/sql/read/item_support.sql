-- A row for each distinct value that is an item: how often it occurs, and its item's name and code.
-- An item is named by its most common spelling. Codes rise as items get rarer.
-- Text is compared as bytes, so that no collation merges two items.
WITH identified AS (
    SELECT value, spelling, occurrences, $identity AS identity
    FROM $spelled
    WHERE spelling IS NOT NULL
),
in_order AS (
    SELECT identity, $name AS item FROM identified GROUP BY identity ORDER BY sum(occurrences)::BIGINT DESC, identity ASC
),
-- An empty OVER keeps that order, and takes a third of the time of a window that sorts.
named AS (SELECT *, (row_number() OVER () - 1)::INTEGER AS code FROM in_order)
SELECT value, occurrences, item, code FROM identified JOIN named USING (identity)
