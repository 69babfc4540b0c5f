package dev.upsum.internal.table;

import org.jspecify.annotations.Nullable;

/** The state of one key outside the table. It changes only while its maker is its sole holder. */
public final class Row {
    static final @Nullable Object[] NO_REFS = {};

    /** The {@link Header}, then the words of the {@link RowFormat}. */
    public final long[] words;

    public final @Nullable Object[] refs;

    Row(long[] words, int refCount) {
        this.words = words;
        this.refs = refCount == 0 ? NO_REFS : new Object[refCount];
    }

    public long count() {
        return Header.count(words[0]);
    }
}
