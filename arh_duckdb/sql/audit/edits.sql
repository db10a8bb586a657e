-- The edits as the audit keeps them, in no order.
SELECT key::VARCHAR AS basket, item, CASE WHEN added THEN 'added' ELSE 'removed' END AS action
FROM $edits
JOIN $names USING (code)
