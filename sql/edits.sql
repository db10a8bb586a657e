-- The planned edits, each with its basket and that basket's key as text. `row` is the basket's first row.
SELECT row, basket, key::VARCHAR AS key, code, added FROM $keyed
