package dev.upsum.internal.journal;

import dev.upsum.internal.engine.ChangeLog.Changes;
import dev.upsum.internal.engine.Place;
import dev.upsum.internal.engine.Placer;
import dev.upsum.internal.engine.Placer.Forecast;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Table;

/**
 * The entries of one call that changes many rows, in the record that a pen has begun. It asks the keys all that it can beforehand, as
 * nothing may fail once the changes are made. For one thread.
 */
final class DraftedChanges {
    private static final int LEFT_OUT = -1;

    private final Placer placer;
    private final Changes changes;
    private final Pen pen;
    private final int[] tags;
    private final long[] words;
    private final Forecast[] forecasts;

    DraftedChanges(Run run, Changes changes, Pen pen, ByteOutput record) {
        this.placer = run.placer;
        this.changes = changes;
        this.pen = pen;
        this.tags = new int[changes.size()];
        this.words = new long[tags.length];
        this.forecasts = new Forecast[tags.length];
        for (int i = 0; i < tags.length; i++) {
            Object change = changes.change(i);
            if (change == null) {
                tags[i] = LEFT_OUT;
            } else if (!changes.hasKey(i)) {
                tags[i] = run.entries.write(record, false, 0, null, Table.UNTIMED, change);
            } else {
                words[i] = changes.word(i);
                forecasts[i] = placer.foresee(words[i], changes.key(i), changes.millis(i));
                tags[i] = pen.writeEntry(words[i], changes.key(i), changes.millis(i), change);
            }
        }
    }

    /** The entries of changes that were not made keep no place. */
    void setPlaces(boolean[] made) {
        for (int i = 0; i < tags.length; i++) {
            if (made[i] && tags[i] != LEFT_OUT) {
                Place place = changes.hasKey(i)
                        ? placer.placeOf(forecasts[i], words[i], changes.key(i), changes.millis(i))
                        : Place.UNTIMED_OVERFLOW;
                pen.setPlace(tags[i], place);
            }
        }
    }
}
