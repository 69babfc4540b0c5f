SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA measures;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE measures.t (
    key text COLLATE pg_catalog."C",
    escaped_key text COLLATE pg_catalog."C",
    count bigint NOT NULL,
    count_2 bigint DEFAULT 0 NOT NULL,
    "a;b" numeric DEFAULT 0 NOT NULL,
    cost numeric DEFAULT 0 NOT NULL,
    "least" bigint,
    "none" bigint,
    open double precision,
    open_time timestamp with time zone,
    open_nanos numeric,
    close double precision,
    close_time timestamp with time zone,
    close_nanos numeric,
    ids ext.hll(5,5,-1,1),
    ids_events bigint DEFAULT 0 NOT NULL,
    names ext.hll(11,5,-1,1),
    names_events bigint DEFAULT 0 NOT NULL,
    all_count bigint DEFAULT 0 NOT NULL,
    all_sum numeric DEFAULT 0 NOT NULL,
    all_min double precision,
    all_max double precision,
    all_sum_squares numeric DEFAULT 0 NOT NULL,
    all_last_value double precision,
    all_last_time timestamp with time zone,
    all_last_nanos numeric,
    all_hll ext.hll(11,5,-1,1),
    all_bins integer[],
    all_bin_values double precision[],
    all_bin_counts bigint[],
    exact_count bigint DEFAULT 0 NOT NULL,
    exact_sum numeric DEFAULT 0 NOT NULL,
    exact_min double precision,
    exact_max double precision,
    exact_state bytea,
    list bytea,
    "row id" uuid DEFAULT gen_random_uuid() NOT NULL
)
WITH (fillfactor='48', autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.05');
COMMENT ON TABLE measures.t IS 'upsum format 3; key "key", "escaped_key"; measures';
COMMENT ON COLUMN measures.t.count_2 IS 'upsum measure count; countIf; value';
COMMENT ON COLUMN measures.t."a;b" IS 'upsum measure a%003Bb; sumLong; value';
COMMENT ON COLUMN measures.t.cost IS 'upsum measure cost; sumDecimal(2); value';
COMMENT ON COLUMN measures.t."least" IS 'upsum measure least; minLong; value';
COMMENT ON COLUMN measures.t."none" IS 'upsum measure none; maxLong; value';
COMMENT ON COLUMN measures.t.open IS 'upsum measure open; first; value';
COMMENT ON COLUMN measures.t.open_time IS 'upsum measure open; first; time';
COMMENT ON COLUMN measures.t.open_nanos IS 'upsum measure open; first; nanos';
COMMENT ON COLUMN measures.t.close IS 'upsum measure close; last; value';
COMMENT ON COLUMN measures.t.close_time IS 'upsum measure close; last; time';
COMMENT ON COLUMN measures.t.close_nanos IS 'upsum measure close; last; nanos';
COMMENT ON COLUMN measures.t.ids IS 'upsum measure ids; distinctLong(5); value';
COMMENT ON COLUMN measures.t.ids_events IS 'upsum measure ids; distinctLong(5); events';
COMMENT ON COLUMN measures.t.names IS 'upsum measure names; distinctText(11); value';
COMMENT ON COLUMN measures.t.names_events IS 'upsum measure names; distinctText(11); events';
COMMENT ON COLUMN measures.t.all_count IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); count';
COMMENT ON COLUMN measures.t.all_sum IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); sum';
COMMENT ON COLUMN measures.t.all_min IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); min';
COMMENT ON COLUMN measures.t.all_max IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); max';
COMMENT ON COLUMN measures.t.all_sum_squares IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); sum_squares';
COMMENT ON COLUMN measures.t.all_last_value IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); last_value';
COMMENT ON COLUMN measures.t.all_last_time IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); last_time';
COMMENT ON COLUMN measures.t.all_last_nanos IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); last_nanos';
COMMENT ON COLUMN measures.t.all_hll IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); hll';
COMMENT ON COLUMN measures.t.all_bins IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); bins';
COMMENT ON COLUMN measures.t.all_bin_values IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); bin_values';
COMMENT ON COLUMN measures.t.all_bin_counts IS 'upsum measure all; summary(count, sum, min, max, variance, last, distinct values in hll(11,5,-1,1), quantiles(0.01)); bin_counts';
COMMENT ON COLUMN measures.t.exact_count IS 'upsum measure exact; summary(count, sum, min, max, exact quantiles); count';
COMMENT ON COLUMN measures.t.exact_sum IS 'upsum measure exact; summary(count, sum, min, max, exact quantiles); sum';
COMMENT ON COLUMN measures.t.exact_min IS 'upsum measure exact; summary(count, sum, min, max, exact quantiles); min';
COMMENT ON COLUMN measures.t.exact_max IS 'upsum measure exact; summary(count, sum, min, max, exact quantiles); max';
COMMENT ON COLUMN measures.t.exact_state IS 'upsum measure exact; summary(count, sum, min, max, exact quantiles); state';
COMMENT ON COLUMN measures.t.list IS 'upsum measure list; of(upsum.list:long); value';
CREATE TABLE measures.upsum_batches (
    target text NOT NULL,
    writer uuid NOT NULL,
    applied int8multirange NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE measures.upsum_positions (
    target text NOT NULL,
    source text NOT NULL,
    "position" bigint NOT NULL
)
WITH (fillfactor='50');
INSERT INTO measures.t VALUES ('a', NULL, 3, 2, 6, 0.06, 1, NULL, 0.5, '1970-01-01 00:00:01+00', 1000000000, 1.5, '1970-01-01 00:00:03+00', 3000000000, '\x13857f40542610', 3, '\x128b7ffdd790a5b1612198497692bff289820e71fbbbfe8a7b7c71', 3, 3, 12, 4, 4, 48, 4, '1970-01-01 00:00:00.001+00', 1000000, '\x128b7fb419d210486ab6c1', '{39550}', '{3.9628522813407616}', '{3}', 3, 6, 1, 3, '\x555053018000001f051c02020c03003ff00000000000004000000000000000400800000000000016c9c1e5', '\x555053018000000a05030703010201040106f64ddf6d', '2d8d249c-099c-4426-b4e6-4a18f356dce4');
INSERT INTO measures.t VALUES (NULL, '1=b%0000', 3, 2, 6, 0.06, 1, NULL, 0.5, '1970-01-01 00:00:01+00', 1000000000, 1.5, '1970-01-01 00:00:03+00', 3000000000, '\x13857f40542610', 3, '\x128b7ffdd790a5b1612198497692bff289820e71fbbbfe8a7b7c71', 3, 3, 12, 4, 4, 48, 4, '1970-01-01 00:00:00.001+00', 1000000, '\x128b7fb419d210486ab6c1', '{39550}', '{3.9628522813407616}', '{3}', 3, 6, 1, 3, '\x555053018000001f051c02020c03003ff00000000000004000000000000000400800000000000016c9c1e5', '\x555053018000000a05030703010201040106f64ddf6d', '1e9ac504-fc76-4efe-aeda-e0e19c054ad6');
INSERT INTO measures.t VALUES (NULL, 'overflow', 3, 2, 6, 0.06, 1, NULL, 0.5, '1970-01-01 00:00:01+00', 1000000000, 1.5, '1970-01-01 00:00:03+00', 3000000000, '\x13857f40542610', 3, '\x128b7ffdd790a5b1612198497692bff289820e71fbbbfe8a7b7c71', 3, 3, 12, 4, 4, 48, 4, '1970-01-01 00:00:00.001+00', 1000000, '\x128b7fb419d210486ab6c1', '{39550}', '{3.9628522813407616}', '{3}', 3, 6, 1, 3, '\x555053018000001f051c02020c03003ff00000000000004000000000000000400800000000000016c9c1e5', '\x555053018000000a05030703010201040106f64ddf6d', '8d9b8e8b-dc98-4445-a954-94cf397f3179');
INSERT INTO measures.upsum_positions VALUES ('t', 'queue', 1);
ALTER TABLE ONLY measures.t
    ADD CONSTRAINT t_pkey PRIMARY KEY ("row id");
ALTER TABLE ONLY measures.upsum_batches
    ADD CONSTRAINT upsum_batches_pkey PRIMARY KEY (target, writer);
ALTER TABLE ONLY measures.upsum_positions
    ADD CONSTRAINT upsum_positions_pkey PRIMARY KEY (target, source);
CREATE UNIQUE INDEX t_key_sha256_idx ON measures.t USING btree (key, sha256(decode(escaped_key, 'escape'::text))) NULLS NOT DISTINCT;
