package dev.upsum;

/** A key that runs a step whenever it is compared. Pairs of them share a hash code, and so a shard. */
record HookedKey(int id, Runnable beforeEquals) {
    HookedKey(int id) {
        this(id, () -> {});
    }

    @Override
    public boolean equals(Object other) {
        beforeEquals.run();
        return other instanceof HookedKey that && id == that.id;
    }

    @Override
    public int hashCode() {
        return id / 2;
    }
}
