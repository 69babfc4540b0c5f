package dev.upsum.internal.journal;

import static java.lang.System.Logger.Level.WARNING;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Restorer;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.snapshot.SnapshotRows;
import java.io.IOException;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Puts back what the last run held: its checkpoint and its log, era by era. It changes no file. For one thread. */
final class Replay {
    static final long ENDED = Long.MAX_VALUE;

    /** What else is known of that run. */
    record LastRun(long number, boolean wasLeased, boolean wasClosed, long usualRecords) {}

    private final Engine<?, ?> engine;
    private final Restorer restorer;
    private final Outbox outbox;
    private final Damage damage;
    private final StoredCheckpoint checkpoint;
    private final StoredLog log;
    private final SyncMark mark;
    private final EntryReader rows;
    private final ReplayQueue queue;
    private final UsualReplay usual;
    private final Cursor[] cursors = new Cursor[LogStream.MOST];
    private boolean wasLeased;

    /** Damage throws {@link IOException}, and settings that do not fit {@link IllegalArgumentException}. */
    static LastRun recover(Engine<?, ?> engine, Forms forms, Disk disk, Restorer restorer, Outbox outbox)
            throws IOException {
        Damage damage = new Damage(disk);
        if (!disk.list().contains(Names.CHECKPOINT)) {
            // A first run makes its mark before its checkpoint, and all else after.
            if (disk.list().stream().anyMatch(name -> Names.isOfAnyRun(name) && !name.equals(Names.mark(1)))) {
                throw damage.in(Names.CHECKPOINT, "is missing");
            }
            return new LastRun(0, false, true, 0);
        }
        StoredCheckpoint checkpoint;
        try {
            checkpoint = new StoredCheckpoint(disk, damage);
        } catch (RuntimeException e) {
            throw damage.unreadable(e);
        }
        Settings settings;
        IllegalArgumentException lacksMeasure = null;
        try {
            settings = Settings.read(checkpoint.head.settings(), engine, forms);
        } catch (IllegalArgumentException e) {
            // This refuses any other difference again.
            settings = Settings.read(checkpoint.head.settings(), engine, forms.droppingUnknownMeasures());
            lacksMeasure = e;
        }
        LastRun last;
        try (StoredLog log = new StoredLog(disk, checkpoint.head)) {
            last = new Replay(engine, forms, disk, restorer, outbox, damage, checkpoint, log, settings).run();
        } catch (Restorer.NoRoom e) {
            throw e;
        } catch (RuntimeException e) {
            throw damage.unreadable(e);
        }
        if (lacksMeasure != null) {
            allowRollback(lacksMeasure, last, restorer, outbox, disk);
        }
        return last;
    }

    /** An older version of a service may follow a newer one, once all that the newer one counted is safe elsewhere. */
    private static void allowRollback(
            IllegalArgumentException lacksMeasure, LastRun last, Restorer restorer, Outbox outbox, Disk disk) {
        if (!outbox.isEmpty() || restorer.hasUndrained() || (restorer.hasEvents() && !last.wasLeased)) {
            throw new IllegalArgumentException(
                    lacksMeasure.getMessage() + "; or first flush all of it with the version that wrote it",
                    lacksMeasure);
        } else if (restorer.hasEvents()) {
            System.getLogger("dev.upsum.Journal")
                    .log(
                            WARNING,
                            "The totals retained in " + disk.pathOf("")
                                    + " lose the measures that this aggregator lacks; all their events were delivered");
        }
    }

    private Replay(
            Engine<?, ?> engine,
            Forms forms,
            Disk disk,
            Restorer restorer,
            Outbox outbox,
            Damage damage,
            StoredCheckpoint checkpoint,
            StoredLog log,
            Settings settings)
            throws IOException {
        this.engine = engine;
        this.restorer = restorer;
        this.outbox = outbox;
        this.damage = damage;
        this.checkpoint = checkpoint;
        this.wasLeased = checkpoint.head.wasLeased();
        this.mark = readMark(disk, checkpoint.head, damage);
        this.log = log;
        this.rows = new EntryReader(engine, forms, settings);
        this.queue = new ReplayQueue(restorer, settings.ownWords());
        this.usual = new UsualReplay(engine, settings, queue);
        for (int stream = 0; stream < cursors.length; stream++) {
            cursors[stream] = new Cursor(log.reader(stream), new EntryReader(engine, forms, settings));
        }
    }

    private static SyncMark readMark(Disk disk, Head head, Damage damage) throws IOException {
        damage.reading = Names.mark(head.run());
        SyncMark found = SyncMark.read(disk, head);
        if (found == null) {
            throw damage.in(damage.reading, "is missing or damaged");
        } else if (found.checkpoint() > head.number()) {
            throw damage.in(Names.CHECKPOINT, "is older than the log");
        }
        return found;
    }

    /** A stream, and its next record. */
    private final class Cursor {
        final RecordReader records;
        final EntryReader entries;
        RecordType type = RecordType.CHANGES;
        ByteInput body = new ByteInput(new byte[0]);
        long era = -1;

        Cursor(RecordReader records, EntryReader entries) throws IOException {
            this.records = records;
            this.entries = entries;
            advance();
        }

        void advance() throws IOException {
            ByteInput next = records.next();
            if (next == null) {
                era = ENDED;
                return;
            }
            damage.reading = records.file();
            body = next;
            type = RecordType.ALL[body.readAtMost(RecordType.ALL.length - 1, "the type of a record")];
            era = type == RecordType.CHANGES ? era : body.readUnsigned();
        }

        void queueChanges() {
            while (body.remaining() > 0) {
                entries.read(body);
                queue.add(entries);
            }
        }

        void replayUpTo(long last) throws IOException {
            if (era <= last) {
                damage.reading = records.file();
            }
            for (; era <= last; advance()) {
                queueChanges();
                usual.queueAllNext(records, entries);
            }
        }
    }

    private LastRun run() throws IOException {
        checkpoint.advance();
        for (long era = checkpoint.head.era(); era != ENDED; era = endEra(era, cursors[LogStream.CONTROL])) {
            checkpoint.putRows(era, rows, restorer);
            if (checkpoint.nextEra == ENDED && checkpoint.lastSliceEra == ENDED) {
                restorer.endRows();
                checkpoint.finish(rows, engine.keyType, engine.type.format).forEach(outbox::addWaiting);
                restorer.mark(checkpoint.marks);
            }
            for (int stream = 1; stream < cursors.length; stream++) {
                cursors[stream].replayUpTo(era);
            }
            queue.flush();
        }
        requireAllThatWasSynced();
        return new LastRun(checkpoint.head.run(), wasLeased, mark.state() == SyncMark.State.CLOSED, usual.replayed());
    }

    /** Makes the change that ended an era, and returns the next. */
    private long endEra(long era, Cursor control) throws IOException {
        if (control.era == ENDED) {
            return mark.state() == SyncMark.State.SALVAGED ? bridge(era) : ENDED;
        }
        damage.reading = control.records.file();
        if (control.era != era) {
            throw ByteInput.damaged("the era " + control.era + " cannot end in place of " + era);
        }
        apply(control, era);
        control.advance();
        return era + 1;
    }

    private void apply(Cursor control, long era) {
        ByteInput in = control.body;
        // Before the last slice the table is not whole, and the checkpoint has the batches as they were then.
        boolean changesBatches = era >= checkpoint.lastSliceEra;
        switch (control.type) {
            case CHANGES, CHANGES_IN_ERA -> {
                control.queueChanges();
                queue.flush();
            }
            case SLICE -> {}
            case REMOVE -> restorer.remove(control.entries.readKey(in));
            case DRAIN -> drain(in);
            case BATCH -> {
                Outbox.Kept batch =
                        new Outbox.Kept(in.readString(), Instant.ofEpochMilli(in.readSigned()), drain(in), false);
                if (changesBatches) {
                    outbox.addWaiting(batch);
                }
            }
            case DELIVERED -> {
                if (changesBatches) {
                    outbox.remove(in.readString());
                }
            }
            case EXPIRE -> {
                boolean keepsUndrained = in.readBoolean();
                while (in.remaining() > 0) {
                    restorer.expire(in.readLong(), keepsUndrained);
                }
            }
            case LEASED -> wasLeased = true;
            case DISCARD -> discard(Discards.read(in, control.entries, engine.keyType), changesBatches);
        }
    }

    private <K> void discard(List<K> keys, boolean changesBatches) {
        restorer.discard(keys);
        if (changesBatches) {
            Set<K> gone = new HashSet<>(keys);
            outbox.replace(outbox.list().stream()
                    .map(batch -> batch.<K>without(gone::contains))
                    .toList());
        }
    }

    private SnapshotRows<?> drain(ByteInput in) {
        SnapshotRows<?> taken = restorer.drain(TrailingTimes.readEnd(in));
        restorer.mark(TrailingTimes.readMarks(in));
        return taken;
    }

    /** Goes on past control records that are lost. What the last drain could take may have been delivered, so it goes. */
    private long bridge(long era) {
        if (era <= mark.lastDrainEra()) {
            SnapshotRows<?> unused = restorer.drain(mark.drainsEndedBy());
            wasLeased = true;
        }
        long next = Math.min(checkpoint.nextEra, mark.lastDrainEra() > era ? mark.lastDrainEra() : ENDED);
        for (Cursor cursor : cursors) {
            next = Math.min(next, cursor.era);
        }
        return next;
    }

    private void requireAllThatWasSynced() throws IOException {
        for (int stream = 0; stream < cursors.length; stream++) {
            RecordReader records = cursors[stream].records;
            long needed = mark.state() == SyncMark.State.SALVAGED ? 0 : checkpoint.ends[stream];
            long synced = Math.max(mark.positions()[stream], needed);
            if (records.position() < synced) {
                throw damage.inPaths(
                        log.suspects(records, synced, mark.logFiles()), "has lost records that were synced");
            }
        }
        if (checkpoint.lastSliceEra == ENDED) {
            throw damage.inPaths(
                    log.suspects(cursors[LogStream.CONTROL].records, ENDED, mark.logFiles()),
                    "has lost records that the checkpoint needs");
        }
    }
}
