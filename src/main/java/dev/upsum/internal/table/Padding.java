package dev.upsum.internal.table;

/** Comes first in an object, so that the fields which one thread writes share no cache line with those of the object before. */
@SuppressWarnings("unused")
public abstract class Padding {
    private int gap;
    private long p0;
    private long p1;
    private long p2;
    private long p3;
    private long p4;
    private long p5;
    private long p6;
    private long p7;
}
