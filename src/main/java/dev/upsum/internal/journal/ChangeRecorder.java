package dev.upsum.internal.journal;

import dev.upsum.internal.engine.ChangeLog;
import dev.upsum.internal.engine.Coverage;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Place;
import dev.upsum.internal.engine.Placer;
import dev.upsum.internal.engine.Placer.Forecast;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.SpelledEvent;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Records an aggregator's changes. Each is drafted, given room, made and then committed, with its pen held throughout. So what a
 * limit or a user's function refuses is never replayed, and no change is made that cannot be recorded. Thread-safe.
 */
final class ChangeRecorder implements ChangeLog {
    private static final long[] NO_WORDS = {};

    private final Run run;
    private final Engine<?, ?> engine;
    private final RowFormat format;
    private final Pens pens;
    private final Placer placer;
    private final Checkpointer checkpointer;
    private final boolean runsUserCode;

    ChangeRecorder(Run run) {
        this.run = run;
        this.engine = run.engine;
        this.format = engine.type.format;
        this.pens = run.pens;
        this.placer = run.placer;
        this.checkpointer = run.checkpointer;
        this.runsUserCode = format.runsUserCode();
    }

    boolean isOpen() {
        return !run.isClosed;
    }

    @Override
    public void offer(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            long id,
            long millis,
            int detail,
            boolean isNow,
            @Nullable Object object,
            Applier applier) {
        Row state = runsUserCode ? stateOf(Objects.requireNonNull(object)) : null;
        engine.retention.expire();
        checkpointer.advanceIfDue();
        Pen pen = pens.take(word);
        boolean done = false;
        try {
            run.requireOpen();
            if (object == null) {
                engine.events.write(pen.event.words, SpelledEvent.FROM, whole, value, id, millis, detail);
            }
            Object change = object == null ? pen.event : object;
            if (state != null || !pen.tryDraftUsual(pens.era(), word, key, millis, (SpelledEvent) change)) {
                offerUnusual(pen, word, key, millis, isNow, change, state == null ? change : state, applier);
            } else {
                offerUsual(pen, word, key, millis, isNow, change, applier);
            }
            done = true;
            pen.release();
        } catch (Throwable e) {
            pen.holder = Pen.FREE;
            if (!done) {
                throw e;
            }
        }
    }

    /**
     * It has no time for a check of {@link Headroom}. So what follows the change is first rehearsed, from the same call sites and thus in
     * the same compiled code, and a stack that is too full overflows before the change.
     */
    private void offerUsual(
            Pen pen, long word, @Nullable Object key, long millis, boolean isNow, Object change, Applier applier) {
        Forecast forecast = placer.foresee(word, key, millis);
        Place staged = Place.NOWHERE;
        int checksum = 0;
        for (int made = 0; ; made++) {
            Place place = placer.placeOf(forecast, word, key, millis);
            if (place != staged) {
                checksum = pen.stageUsual(place);
                staged = place;
            }
            pen.finishUsual(checksum, made);
            if (made == 1 || !applier.apply(word, key, change, millis, isNow)) {
                return;
            }
        }
    }

    private void offerUnusual(
            Pen pen,
            long word,
            @Nullable Object key,
            long millis,
            boolean isNow,
            Object change,
            Object stored,
            Applier applier) {
        Headroom.forEvent();
        Forecast forecast = placer.foresee(word, key, millis);
        pen.begin(RecordType.CHANGES, pens.era());
        int tag = pen.writeEntry(word, key, millis, stored);
        pen.reserve();
        try {
            if (applier.apply(word, key, change, millis, isNow)) {
                pen.setPlace(tag, placer.placeOf(forecast, word, key, millis));
            }
        } finally {
            // Even with no place, as it may have numbered its key.
            pen.commit();
        }
    }

    /** A user's aggregate has a codec only for states. */
    private Row stateOf(Object value) {
        Row row = format.newRow();
        long[] event = value instanceof SpelledEvent spelled ? spelled.words : NO_WORDS;
        @Nullable Object[] prepared = format.prepare(row.words, 0, row.refs, 0, event, SpelledEvent.FROM, value);
        format.add(row.words, 0, row.refs, 0, event, SpelledEvent.FROM, value, prepared);
        return row;
    }

    @Override
    public void write(Changes changes) {
        checkpointer.advanceIfDue();
        if (!pens.takeAnyKeys()) {
            pens.stop(() -> write(changes, pens.control, pens::endEra));
            return;
        }
        Pen pen = pens.take(0);
        try {
            write(changes, pen, pen::commit);
        } finally {
            pen.holder = Pen.FREE;
        }
    }

    private void write(Changes changes, Pen pen, Runnable commit) {
        run.requireOpen();
        Headroom.forBatch();
        ByteOutput out =
                pen.begin(pen.equals(pens.control) ? RecordType.CHANGES_IN_ERA : RecordType.CHANGES, pens.era());
        DraftedChanges drafted = new DraftedChanges(run, changes, pen, out);
        boolean[] made = new boolean[changes.size()];
        pen.reserve();
        try {
            changes.apply(made);
        } finally {
            drafted.setPlaces(made);
            commit.run();
        }
        pen.trim();
    }

    @Override
    public void remove(long word, @Nullable Object key, BooleanSupplier removal) {
        checkpointer.advanceIfDue();
        pens.stop(() -> {
            run.requireOpen();
            run.prepare(RecordType.REMOVE, out -> run.entries.writeKey(out, word, key));
            if (removal.getAsBoolean()) {
                pens.endEra();
            }
        });
    }

    @Override
    public <K> void discard(KeyType<K> keyType, List<K> keys, Predicate<? super K> test, Runnable removal) {
        Discards.discard(run, keyType, keys, test, removal);
    }

    @Override
    public void drain(
            SnapshotRows<?> taken, boolean byLease, long endingBy, Coverage.@Nullable Marks after, Runnable cut) {
        checkpointer.advanceIfDue();
        pens.stop(() -> {
            run.requireOpen();
            Outbox.Kept batch = byLease ? run.outbox.add(taken) : null;
            boolean hasEvents = false;
            try {
                run.prepare(batch == null ? RecordType.DRAIN : RecordType.BATCH, out -> {
                    if (batch != null) {
                        Run.writeName(batch, out);
                    }
                    TrailingTimes.writeDrain(endingBy, after, out);
                });
                cut.run();
                hasEvents = taken.hasEvents();
                if (hasEvents) {
                    pens.endEra();
                    run.syncer.noteDrain(pens.era() - 1, endingBy);
                }
            } finally {
                if (batch != null) {
                    run.outbox.settle(batch, hasEvents);
                }
            }
        });
    }

    @Override
    public @Nullable SnapshotRows<?> takeWaiting() {
        run.requireOpen();
        return run.outbox.takeWaiting();
    }

    @Override
    public void unlessWriting(Runnable step) {
        if (!pens.isWriter()) {
            pens.stop(step);
        }
    }

    @Override
    public boolean tryNoteExpiry(long[] bucketStarts, boolean keepsUndrained) {
        try {
            if (!run.isClosed) {
                run.note(RecordType.EXPIRE, out -> {
                    out.writeBoolean(keepsUndrained);
                    Arrays.stream(bucketStarts).forEach(out::writeLong);
                });
            }
            return true;
        } catch (UncheckedIOException noRoom) {
            return false;
        }
    }

    @Override
    public void setLeased(boolean leased) {
        if (!leased) {
            run.outbox.endLease();
            return;
        }
        pens.stop(() -> {
            run.requireOpen();
            if (!run.wasLeased) {
                run.note(RecordType.LEASED, out -> {});
                run.wasLeased = true;
            }
        });
    }

    @Override
    public void delivered() {
        run.outbox.idsHandedOver().forEach(this::delivered);
    }

    void delivered(String id) {
        pens.stop(() -> {
            try {
                if (run.outbox.remove(id) && !run.isClosed) {
                    run.note(RecordType.DELIVERED, out -> out.writeString(id));
                }
            } catch (UncheckedIOException noRoom) {
                // After a crash it is sent again, under the same id.
            }
        });
    }

    @Override
    public boolean hasUndelivered() {
        return !run.outbox.isEmpty();
    }
}
