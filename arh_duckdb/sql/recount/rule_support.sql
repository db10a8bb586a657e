-- How many baskets hold each itemset, and as number -1, any item.
WITH kinds AS (FROM $kinds)
SELECT itemset, sum(baskets)
FROM kinds
JOIN $itemsets AS itemsets ON $holds
GROUP BY itemset
UNION ALL
SELECT -1, coalesce(($basket_count), 0)
