-- How many baskets have each combination of words.
SELECT $words, count(*) AS baskets FROM ($basket_words) GROUP BY $words
