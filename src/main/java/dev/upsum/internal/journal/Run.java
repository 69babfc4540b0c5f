package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Placer;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.RowFormat;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/**
 * The parts of a journal, from {@code open} to {@code close}. Thread-safe.
 *
 * <p><b>Locks</b> are taken in this order: the drainer's, the {@link Checkpointer}'s, a pen or the stop of all, the engine's from
 * the gate on, and the {@link Syncer}'s, the {@link LogFiles}' or the {@link Outbox}'s.
 */
final class Run {
    final Engine<?, ?> engine;
    final Disk disk;
    final Sizes sizes;
    final long number;
    final EntryWriter entries;
    final Outbox outbox;
    final Checkpointer checkpointer;
    final LogFiles files;
    final Pens pens;
    final Placer placer;
    final Syncer syncer;

    private final long salt = ThreadLocalRandom.current().nextLong();
    private final byte[] settings;

    // These change only with the writers stopped.
    volatile boolean wasLeased;
    volatile boolean isClosed;

    Run(Engine<?, ?> engine, Forms forms, Disk disk, Sizes sizes, long number, Outbox outbox) throws IOException {
        this.engine = engine;
        this.disk = disk;
        this.sizes = sizes;
        this.number = number;
        this.outbox = outbox;
        this.settings = Settings.toBytes(engine, forms);
        this.entries = new EntryWriter(engine, forms);
        this.checkpointer = new Checkpointer(this);
        this.files = new LogFiles(disk, number, sizes.cellBytes(), checkpointer::noteGrowth);
        this.placer = new Placer(engine);
        boolean keepsOrder = engine.type.format.order() == RowFormat.Order.STRICT;
        // The overflow has the events of all keys, in one order.
        this.pens = new Pens(
                keepsOrder && placer.folds() ? 1 : engine.options.tuning().lanes(),
                keepsOrder,
                stream ->
                        new Pen(new LogStream(stream, salt, files), entries, engine.events.words(), sizes.keySlots()));
        this.syncer = new Syncer(disk, number, salt, files, pens.streams());
    }

    /** With the writers stopped. */
    Head headOf(long checkpoint) {
        return new Head(
                number, salt, sizes.cellBytes(), checkpoint, pens.era(), wasLeased, syncer.positions(), settings);
    }

    /** With the writers stopped: drafts a control record, and makes room for it. */
    void prepare(RecordType type, Consumer<ByteOutput> content) {
        content.accept(pens.control.begin(type, pens.era()));
        pens.control.reserve();
    }

    /** With the writers stopped: writes a control record. */
    void note(RecordType type, Consumer<ByteOutput> content) {
        prepare(type, content);
        pens.endEra();
    }

    static void writeName(Outbox.Kept batch, ByteOutput out) {
        out.writeString(batch.id);
        out.writeSigned(batch.drainedAt.toEpochMilli());
    }

    void requireOpen() {
        if (isClosed) {
            throw new IllegalStateException(
                    "the aggregator's journal is closed, so this would not survive a crash; close the"
                            + " journal last, after the writers and the flusher");
        }
    }
}
