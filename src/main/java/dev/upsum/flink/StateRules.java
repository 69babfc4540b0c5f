package dev.upsum.flink;

/** What a task does with the states of one aggregate. Only the implementation knows a state's class. */
interface StateRules<T, R> {
    StateSignature signature();

    Object create();

    Object add(Object state, T event);

    /** May change {@code into}; neither changes nor keeps {@code from}. */
    Object combine(Object into, Object from);

    R finish(Object state);

    byte[] toBytes(Object state);

    Object fromBytes(byte[] bytes);
}
