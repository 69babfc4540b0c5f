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
CREATE SCHEMA released;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE released.delays (
    origin text COLLATE pg_catalog."C",
    gate integer,
    bucket timestamp with time zone,
    escaped_key text COLLATE pg_catalog."C",
    count bigint NOT NULL,
    sum numeric NOT NULL,
    min double precision NOT NULL,
    max double precision NOT NULL,
    sum_squares numeric NOT NULL,
    last_value double precision NOT NULL,
    last_time timestamp with time zone NOT NULL,
    last_nanos numeric NOT NULL,
    hll ext.hll(11,5,-1,1) NOT NULL,
    bins integer[] NOT NULL,
    bin_values double precision[] NOT NULL,
    bin_counts bigint[] NOT NULL
)
WITH (fillfactor='48', autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.05');
ALTER TABLE ONLY released.delays REPLICA IDENTITY FULL;
COMMENT ON TABLE released.delays IS 'upsum format 1; key "origin", "gate", "bucket", "escaped_key"; variance; last; distinct longIds hll(11,5,-1,1); quantiles 0.01; buckets Days in Europe/Kiev';
CREATE TABLE released.upsum_batches (
    target text NOT NULL,
    writer uuid NOT NULL,
    applied int8multirange NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE released.upsum_positions (
    target text NOT NULL,
    source text NOT NULL,
    "position" bigint NOT NULL
)
WITH (fillfactor='50');
INSERT INTO released.delays VALUES ('LIS', 1, '2025-06-01 21:00:00+00', NULL, 2, 3, 1, 2, 5, 2, '2025-06-02 12:00:02+00', 1748865602000000000, '\x128b7fde0820a06c76c0a8004403b7fb05c44a', '{39481,39515}', '{1.0099999999,1.9813812720778776}', '{1,1}');
INSERT INTO released.delays VALUES (NULL, 2, '2025-06-01 21:00:00+00', '1=a%0000', 2, 6, 2, 4, 20, 4, '2025-06-02 12:00:02+00', 1748865602000000000, '\x128b7fde0820a06c76c0a8004403b7fb05c44a', '{39515,39550}', '{1.9813812720778776,3.9628522813407616}', '{1,1}');
INSERT INTO released.delays VALUES (NULL, 3, '2025-06-01 21:00:00+00', NULL, 2, 9, 3, 6, 45, 6, '2025-06-02 12:00:02+00', 1748865602000000000, '\x128b7fde0820a06c76c0a8004403b7fb05c44a', '{39536,39571}', '{3.0001207534130425,6.00038068014111}', '{1,1}');
INSERT INTO released.delays VALUES (NULL, NULL, NULL, 'overflow', 2, 12, 4, 8, 80, 8, '2025-06-02 12:00:02+00', 1748865602000000000, '\x128b7fde0820a06c76c0a8004403b7fb05c44a', '{39550,39585}', '{3.9628522813407616,7.925884039291119}', '{1,1}');
INSERT INTO released.upsum_batches VALUES ('delays', 'd8581974-3af8-4051-95e0-ad9e622b62f7', '{[1,3)}', '2026-12-26 08:50:17.206997+00');
INSERT INTO released.upsum_positions VALUES ('delays', 'queue', 42);
ALTER TABLE ONLY released.upsum_batches
    ADD CONSTRAINT upsum_batches_pkey PRIMARY KEY (target, writer);
ALTER TABLE ONLY released.upsum_positions
    ADD CONSTRAINT upsum_positions_pkey PRIMARY KEY (target, source);
CREATE INDEX delays_bucket_idx ON released.delays USING btree (bucket);
CREATE UNIQUE INDEX delays_origin_gate_bucket_sha256_idx ON released.delays USING btree (origin, gate, bucket, sha256(decode(escaped_key, 'escape'::text))) NULLS NOT DISTINCT;
