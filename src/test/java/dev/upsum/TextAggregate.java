package dev.upsum;

import java.util.function.Consumer;

/** Concatenates text, and tells a hook of each call first, so that a test can fail or interfere there. */
final class TextAggregate implements Aggregate<String, StringBuilder, String> {
    /** Gets "create", or "add", "combine" or "finish" with a space and the text in question. */
    volatile Consumer<String> hook = call -> {};

    @Override
    public StringBuilder create() {
        hook.accept("create");
        return new StringBuilder();
    }

    @Override
    public StringBuilder add(StringBuilder state, String value) {
        hook.accept("add " + value);
        return state.append(value);
    }

    @Override
    public StringBuilder combine(StringBuilder into, StringBuilder from) {
        hook.accept("combine " + into + "+" + from);
        return into.append(from);
    }

    @Override
    public String finish(StringBuilder state) {
        hook.accept("finish " + state);
        return state.toString();
    }
}
