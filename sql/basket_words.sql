-- A basket's words are the union of its items'. An inner join to the bits leaves out baskets without any.
SELECT $united
FROM ($pairs)
JOIN (SELECT value, $own FROM $items $join (VALUES $bits) AS bits(code, $words) USING (code)) AS marked USING (value)
WHERE $part
GROUP BY basket
