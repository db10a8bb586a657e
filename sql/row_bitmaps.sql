-- For each block that has some of these rows: its first row, and a bit for each of its rows.
SELECT row // $block * $block AS first, base64(bitstring_agg(row % $block, 0, $block - 1)::BLOB)
FROM ($rows)
GROUP BY first
ORDER BY first ASC
