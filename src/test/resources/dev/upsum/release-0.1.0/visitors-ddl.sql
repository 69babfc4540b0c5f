CREATE TABLE "public"."latency" (
    "key" text COLLATE "C",
    "escaped_key" text COLLATE "C",
    count bigint NOT NULL,
    sum numeric NOT NULL,
    min double precision NOT NULL,
    max double precision NOT NULL,
    hll public.hll(11,5,-1,1) NOT NULL,
    bins integer[] NOT NULL,
    bin_values double precision[] NOT NULL,
    bin_counts bigint[] NOT NULL
) WITH (fillfactor = 48, autovacuum_vacuum_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.05);
CREATE UNIQUE INDEX ON "public"."latency" ("key", sha256(decode("escaped_key", 'escape'))) NULLS NOT DISTINCT;
ALTER TABLE "public"."latency" REPLICA IDENTITY FULL;
COMMENT ON TABLE "public"."latency" IS 'upsum format 1; key "key", "escaped_key"; distinct longIds hll(11,5,-1,1); quantiles 0.01';
CREATE TABLE IF NOT EXISTS "public"."upsum_batches" (
    target text NOT NULL,
    writer uuid NOT NULL,
    applied int8multirange NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (target, writer)
) WITH (fillfactor = 50);
CREATE TABLE IF NOT EXISTS "public"."upsum_positions" (
    target text NOT NULL,
    source text NOT NULL,
    position bigint NOT NULL,
    PRIMARY KEY (target, source)
) WITH (fillfactor = 50);
DELETE FROM "public"."upsum_positions" WHERE target = 'latency' AND NOT EXISTS (SELECT FROM "public"."latency");
