-- Changes when rows are added, and with a hash of all columns for `contents`, when any row changes.
SELECT concat(count(*), ':', $contents) FROM $table
