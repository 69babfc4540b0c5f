package dev.upsum.internal.state.hll;

/** The arguments of SQL's {@code hll(log2m, regwidth, expthresh, sparseon)}, within what the extension can count. */
record HllSettings(int log2m, int regwidth, int expthresh, boolean sparse) {
    static final int AUTOMATIC = -1;
    private static final int MAX_EXPTHRESH = 8192;

    HllSettings {
        if (log2m < 4 || log2m > 17) {
            throw new IllegalArgumentException("log2m must be between 4 and 17, but was " + log2m
                    + "; it is the logarithm of the number of registers, so for 2,048 pass 11");
        }
        if (regwidth < 1 || regwidth > 5) {
            throw new IllegalArgumentException("the register width must be between 1 and 5, but was " + regwidth
                    + "; PostgreSQL cannot count with wider registers, so for the largest sets pass 5");
        }
        if (expthresh < AUTOMATIC || expthresh > MAX_EXPTHRESH || (expthresh > 0 && Integer.bitCount(expthresh) > 1)) {
            throw new IllegalArgumentException("the explicit threshold must be -1, 0 or a power of two up to "
                    + MAX_EXPTHRESH + ", but was " + expthresh + "; to have it chosen for you pass -1");
        }
    }

    /** The most ids that are kept whole. The automatic limit is as many as fit in the space of the registers. */
    int explicitLimit() {
        return expthresh == AUTOMATIC ? registerBits() / Long.SIZE : expthresh;
    }

    int registerBits() {
        return regwidth << log2m;
    }

    @Override
    public String toString() {
        return "hll(" + log2m + "," + regwidth + "," + expthresh + "," + (sparse ? 1 : 0) + ")";
    }
}
