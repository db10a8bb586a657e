-- A basket's words are the union of its items'. An inner join to the bits leaves out baskets without any.
-- Unless the values' words are MATERIALIZED, DuckDB works them out again for each pair.
SELECT $united
FROM ($pairs)
JOIN (
    WITH marked AS MATERIALIZED (SELECT value, $own FROM $items $join (VALUES $bits) AS bits(code, $words) USING (code))
    SELECT * FROM marked
) AS marked USING (value)
WHERE $part
GROUP BY basket
