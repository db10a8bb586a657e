-- A database as arh_duckdb 0.1.0 left it: a release of 20 baskets, and then 20 more appended. Never rewrite it.
CREATE SCHEMA arh_audit;
CREATE TABLE arh_audit.edits(run_id UUID NOT NULL, basket VARCHAR, item VARCHAR NOT NULL, "action" VARCHAR NOT NULL);
INSERT INTO arh_audit.edits VALUES
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 1, 'b', 'removed'),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 3, 'b', 'removed'),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 4, 'b', 'removed'),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 6, 'b', 'removed'),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 7, 'b', 'removed'),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 8, 'b', 'removed'),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 18, 'b', 'removed'),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 19, 'b', 'removed'),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 1001, 'b', 'removed'),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 1007, 'b', 'removed'),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 1008, 'b', 'removed'),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 1011, 'b', 'removed'),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 1013, 'b', 'removed');
CREATE TABLE arh_audit.items(run_id UUID NOT NULL, item VARCHAR NOT NULL, count_before BIGINT NOT NULL, removed BIGINT NOT NULL, added BIGINT NOT NULL);
INSERT INTO arh_audit.items VALUES
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'b', 15, 8, 0),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 'b', 26, 13, 0);
CREATE TABLE arh_audit.ledger_d69559d28c6d_baskets(id BIGINT, batch INTEGER, edited BOOLEAN, present BOOLEAN, unmatched STRUCT(item VARCHAR, "action" VARCHAR)[]);
INSERT INTO arh_audit.ledger_d69559d28c6d_baskets VALUES
    (0, 1, 'false', 'true', NULL), (1, 1, 'true', 'true', NULL), (2, 1, 'false', 'true', NULL),
    (3, 1, 'true', 'true', NULL), (4, 1, 'true', 'true', NULL), (5, 1, 'false', 'true', NULL),
    (6, 1, 'true', 'true', NULL), (7, 1, 'true', 'true', NULL), (8, 1, 'true', 'true', NULL),
    (9, 1, 'false', 'true', NULL), (10, 1, 'false', 'true', NULL), (11, 1, 'false', 'true', NULL),
    (12, 1, 'false', 'true', NULL), (13, 1, 'false', 'true', NULL), (14, 1, 'false', 'true', NULL),
    (15, 1, 'false', 'true', NULL), (16, 1, 'false', 'true', NULL), (17, 1, 'false', 'true', NULL),
    (18, 1, 'true', 'true', NULL), (19, 1, 'true', 'true', NULL), (1000, 2, 'false', 'true', NULL),
    (1001, 2, 'true', 'true', NULL), (1002, 2, 'false', 'true', NULL), (1003, 2, 'false', 'true', NULL),
    (1004, 2, 'false', 'true', NULL), (1005, 2, 'false', 'true', NULL), (1006, 2, 'false', 'true', NULL),
    (1007, 2, 'true', 'true', NULL), (1008, 2, 'true', 'true', NULL), (1009, 2, 'false', 'true', NULL),
    (1010, 2, 'false', 'true', NULL), (1011, 2, 'true', 'true', NULL), (1012, 2, 'false', 'true', NULL),
    (1013, 2, 'true', 'true', NULL), (1014, 2, 'false', 'true', NULL), (1015, 2, 'false', 'true', NULL),
    (1016, 2, 'false', 'true', NULL), (1017, 2, 'false', 'true', NULL), (1018, 2, 'false', 'true', NULL),
    (1019, 2, 'false', 'true', NULL);
CREATE TABLE arh_audit.ledger_d69559d28c6d_originals(tid BIGINT, item VARCHAR);
INSERT INTO arh_audit.ledger_d69559d28c6d_originals VALUES
    (1, 'a'), (19, 'h'), (3, 'a'), (3, 'b'), (4, 'a'), (4, 'b'), (4, 'd'), (6, 'a'),
    (6, 'b'), (6, 'e'), (1, 'b'), (7, 'b'), (8, 'a'), (8, 'b'), (8, 'g'), (18, 'a'),
    (18, 'b'), (18, 'f'), (19, 'a'), (19, 'b'), (19, 'e'), (7, 'a'), (1001, 'a'), (1001, 'b'),
    (1001, 'f'), (1007, 'a'), (1007, 'b'), (1007, 'e'), (1008, 'a'), (1008, 'b'), (1008, 'h'), (1011, 'a'),
    (1011, 'b'), (1011, 'd'), (1013, 'a'), (1013, 'b'), (1013, 'c');
CREATE TABLE arh_audit.ledger_d69559d28c6d_released(tid BIGINT, item VARCHAR);
INSERT INTO arh_audit.ledger_d69559d28c6d_released VALUES
    (0, 'd'), (1, 'a'), (2, 'h'), (3, 'a'), (4, 'a'), (4, 'd'), (5, 'a'), (5, 'b'),
    (5, 'd'), (5, 'g'), (6, 'a'), (6, 'e'), (7, 'a'), (8, 'a'), (8, 'g'), (9, 'd'),
    (10, 'h'), (11, 'h'), (12, 'b'), (13, 'a'), (13, 'b'), (13, 'f'), (13, 'g'), (14, 'a'),
    (14, 'b'), (14, 'f'), (15, 'a'), (15, 'b'), (15, 'e'), (15, 'f'), (16, 'a'), (16, 'b'),
    (16, 'e'), (16, 'g'), (17, 'a'), (17, 'b'), (17, 'c'), (17, 'd'), (17, 'f'), (17, 'g'),
    (18, 'a'), (18, 'f'), (19, 'a'), (19, 'e'), (19, 'h'), (1000, 'a'), (1000, 'd'), (1001, 'a'),
    (1001, 'f'), (1002, 'a'), (1002, 'b'), (1002, 'd'), (1002, 'e'), (1003, 'a'), (1003, 'b'), (1003, 'c'),
    (1003, 'd'), (1004, 'a'), (1004, 'b'), (1004, 'c'), (1004, 'd'), (1005, 'c'), (1006, 'c'), (1007, 'a'),
    (1007, 'e'), (1008, 'a'), (1008, 'h'), (1009, 'a'), (1009, 'f'), (1010, 'd'), (1011, 'a'), (1011, 'd'),
    (1012, 'e'), (1013, 'a'), (1013, 'c'), (1014, 'a'), (1014, 'b'), (1014, 'c'), (1015, 'a'), (1015, 'd'),
    (1015, 'e'), (1015, 'f'), (1016, 'a'), (1016, 'b'), (1016, 'c'), (1016, 'd'), (1016, 'e'), (1016, 'g'),
    (1017, 'c'), (1017, 'e'), (1018, 'a'), (1018, 'd'), (1018, 'g'), (1018, 'h'), (1019, 'a'), (1019, 'b'),
    (1019, 'c');
CREATE TABLE arh_audit.runs(run_id UUID NOT NULL, format_version INTEGER NOT NULL, finished_at TIMESTAMP WITH TIME ZONE NOT NULL, "version" VARCHAR NOT NULL, "source" VARCHAR[] NOT NULL, source_fingerprint VARCHAR NOT NULL, output VARCHAR[] NOT NULL, side_effects VARCHAR[] NOT NULL, settings JSON NOT NULL, summary JSON NOT NULL, repair_edits BIGINT NOT NULL, notes JSON NOT NULL, job VARCHAR, ledger VARCHAR, batch JSON);
INSERT INTO arh_audit.runs VALUES
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 1, '2027-01-02 17:10:42.259782+00', '0.1.0', '[NULL, main, sales]', '20:383d86886276a4c2', '[NULL, main, sales_sanitized]', '[NULL, main, sales_sanitized_side_effects]', '{"layout": "long", "id_column": ["tid"], "item_column": "item", "exclude": [], "ignore_case": null, "min_support": 0.1, "min_confidence": 0.5, "max_length": null, "max_rhs": null, "margin": 0.1, "missing_ok": false, "protect": [], "max_item_loss": null, "fill": "draw", "drop": [], "recompute": [], "keep": [], "seed": 0, "algorithm": "affinity_hybrid", "options": null, "output": null, "replace": false, "append": false, "rules": ["a => b"]}', '{"output": "sales_sanitized", "side_effects": "sales_sanitized_side_effects", "algorithm": "affinity_hybrid", "baskets": 20, "sensitive_rules": 1, "rules_before": 29, "hiding_failures": 0, "lost_rules": 1, "ghost_rules": 10, "items_removed": 8, "items_added": 0, "baskets_changed": 8, "dissimilarity": 0.1509433962264151, "worst_item": "b", "worst_item_loss": 0.5333333333333333, "seconds": 0.07453133200033335, "lost_rules_floor": 0}', 0, '{}', NULL, NULL, NULL),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 1, '2027-01-02 17:10:42.362135+00', '0.1.0', '[NULL, main, sales]', '40:e67fb62332b78ae2', '[NULL, main, sales_sanitized]', '[NULL, main, sales_sanitized_side_effects]', '{"layout": "long", "id_column": ["tid"], "item_column": "item", "exclude": [], "ignore_case": null, "min_support": 0.1, "min_confidence": 0.5, "max_length": null, "max_rhs": null, "margin": 0.1, "missing_ok": false, "protect": [], "max_item_loss": null, "fill": "draw", "drop": [], "recompute": [], "keep": [], "seed": 0, "algorithm": "affinity_hybrid", "options": null, "output": null, "replace": false, "append": true, "on_changed": "fail", "rules": ["a => b"]}', '{"output": "sales_sanitized", "side_effects": "sales_sanitized_side_effects", "algorithm": "affinity_hybrid", "baskets": 40, "sensitive_rules": 1, "rules_before": 34, "hiding_failures": 0, "lost_rules": 2, "ghost_rules": 2, "items_removed": 13, "items_added": 0, "baskets_changed": 13, "dissimilarity": 0.11818181818181818, "worst_item": "b", "worst_item_loss": 0.5, "seconds": 0.1439361029988504, "lost_rules_floor": 0}', 0, '{}', NULL, 'd69559d28c6d', '{"batches": 2, "new_baskets": 20, "gone_baskets": 0, "returned_baskets": 0, "changed_baskets": 0, "edits": 5, "routes": {"a => b": ["confidence"]}, "margin_kept": true}');
CREATE TABLE arh_audit.side_effects(run_id UUID NOT NULL, kind VARCHAR NOT NULL, lhs VARCHAR[] NOT NULL, rhs VARCHAR[] NOT NULL, count_before BIGINT NOT NULL, count_after BIGINT NOT NULL, lhs_count_before BIGINT NOT NULL, lhs_count_after BIGINT NOT NULL);
INSERT INTO arh_audit.side_effects VALUES
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'hidden', '[a]', '[b]', 14, 6, 14, 14),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[b]', '[f]', 5, 4, 15, 7),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[b]', '[g]', 5, 4, 15, 7),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'lost', '[d]', '[b]', 3, 2, 5, 5),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[a, b]', '[f]', 5, 4, 14, 6),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[a, b]', '[g]', 5, 4, 14, 6),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[b, f]', '[g]', 2, 2, 5, 4),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[b, g]', '[d]', 2, 2, 5, 4),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[b, g]', '[f]', 2, 2, 5, 4),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[a, b, f]', '[g]', 2, 2, 5, 4),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[a, b, g]', '[d]', 2, 2, 5, 4),
    ('280cbb27-dcf9-4437-b8d8-4069ca02c68e', 'ghost', '[a, b, g]', '[f]', 2, 2, 5, 4),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 'hidden', '[a]', '[b]', 25, 12, 29, 29),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 'lost', '[d]', '[b]', 8, 6, 14, 14),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 'lost', '[e]', '[b]', 7, 4, 10, 10),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 'ghost', '[a, b]', '[d]', 8, 6, 25, 12),
    ('6b773ad5-6e91-4bae-8579-af61aadc063a', 'ghost', '[a, b]', '[c]', 7, 6, 25, 12);
CREATE TABLE sales(tid BIGINT, item VARCHAR);
INSERT INTO main.sales VALUES
    (0, 'd'), (1, 'a'), (1, 'b'), (2, 'h'), (3, 'a'), (3, 'b'), (4, 'a'), (4, 'b'),
    (4, 'd'), (5, 'a'), (5, 'b'), (5, 'd'), (5, 'g'), (6, 'a'), (6, 'b'), (6, 'e'),
    (7, 'a'), (7, 'b'), (8, 'a'), (8, 'b'), (8, 'g'), (9, 'd'), (10, 'h'), (11, 'h'),
    (12, 'b'), (13, 'a'), (13, 'b'), (13, 'f'), (13, 'g'), (14, 'a'), (14, 'b'), (14, 'f'),
    (15, 'a'), (15, 'b'), (15, 'e'), (15, 'f'), (16, 'a'), (16, 'b'), (16, 'e'), (16, 'g'),
    (17, 'a'), (17, 'b'), (17, 'c'), (17, 'd'), (17, 'f'), (17, 'g'), (18, 'a'), (18, 'b'),
    (18, 'f'), (19, 'a'), (19, 'b'), (19, 'e'), (19, 'h'), (1000, 'a'), (1000, 'd'), (1001, 'a'),
    (1001, 'b'), (1001, 'f'), (1002, 'a'), (1002, 'b'), (1002, 'd'), (1002, 'e'), (1003, 'a'), (1003, 'b'),
    (1003, 'c'), (1003, 'd'), (1004, 'a'), (1004, 'b'), (1004, 'c'), (1004, 'd'), (1005, 'c'), (1006, 'c'),
    (1007, 'a'), (1007, 'b'), (1007, 'e'), (1008, 'a'), (1008, 'b'), (1008, 'h'), (1009, 'a'), (1009, 'f'),
    (1010, 'd'), (1011, 'a'), (1011, 'b'), (1011, 'd'), (1012, 'e'), (1013, 'a'), (1013, 'b'), (1013, 'c'),
    (1014, 'a'), (1014, 'b'), (1014, 'c'), (1015, 'a'), (1015, 'd'), (1015, 'e'), (1015, 'f'), (1016, 'a'),
    (1016, 'b'), (1016, 'c'), (1016, 'd'), (1016, 'e'), (1016, 'g'), (1017, 'c'), (1017, 'e'), (1018, 'a'),
    (1018, 'd'), (1018, 'g'), (1018, 'h'), (1019, 'a'), (1019, 'b'), (1019, 'c');
CREATE TABLE sales_sanitized(tid BIGINT, item VARCHAR);
INSERT INTO main.sales_sanitized VALUES
    (0, 'd'), (1, 'a'), (2, 'h'), (3, 'a'), (4, 'a'), (4, 'd'), (5, 'a'), (5, 'b'),
    (5, 'd'), (5, 'g'), (6, 'a'), (6, 'e'), (7, 'a'), (8, 'a'), (8, 'g'), (9, 'd'),
    (10, 'h'), (11, 'h'), (12, 'b'), (13, 'a'), (13, 'b'), (13, 'f'), (13, 'g'), (14, 'a'),
    (14, 'b'), (14, 'f'), (15, 'a'), (15, 'b'), (15, 'e'), (15, 'f'), (16, 'a'), (16, 'b'),
    (16, 'e'), (16, 'g'), (17, 'a'), (17, 'b'), (17, 'c'), (17, 'd'), (17, 'f'), (17, 'g'),
    (18, 'a'), (18, 'f'), (19, 'a'), (19, 'e'), (19, 'h'), (1000, 'a'), (1000, 'd'), (1001, 'a'),
    (1001, 'f'), (1002, 'a'), (1002, 'b'), (1002, 'd'), (1002, 'e'), (1003, 'a'), (1003, 'b'), (1003, 'c'),
    (1003, 'd'), (1004, 'a'), (1004, 'b'), (1004, 'c'), (1004, 'd'), (1005, 'c'), (1006, 'c'), (1007, 'a'),
    (1007, 'e'), (1008, 'a'), (1008, 'h'), (1009, 'a'), (1009, 'f'), (1010, 'd'), (1011, 'a'), (1011, 'd'),
    (1012, 'e'), (1013, 'a'), (1013, 'c'), (1014, 'a'), (1014, 'b'), (1014, 'c'), (1015, 'a'), (1015, 'd'),
    (1015, 'e'), (1015, 'f'), (1016, 'a'), (1016, 'b'), (1016, 'c'), (1016, 'd'), (1016, 'e'), (1016, 'g'),
    (1017, 'c'), (1017, 'e'), (1018, 'a'), (1018, 'd'), (1018, 'g'), (1018, 'h'), (1019, 'a'), (1019, 'b'),
    (1019, 'c');
CREATE VIEW sales_sanitized_side_effects AS SELECT kind, lhs, rhs, (count_before / "nullif"(40, 0)) AS support_before, (count_after / "nullif"(40, 0)) AS support_after, (count_before / "nullif"(lhs_count_before, 0)) AS confidence_before, (count_after / "nullif"(lhs_count_after, 0)) AS confidence_after FROM arh_audit.side_effects WHERE (run_id = '6b773ad5-6e91-4bae-8579-af61aadc063a');
