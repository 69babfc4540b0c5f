package dev.upsum.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.state.bins.BinsKind;
import dev.upsum.internal.table.Row;
import java.util.List;
import org.junit.jupiter.api.Test;

class DetachedStateTest {
    private final Layout layout = new Layout(List.of(Latest.INSTANCE, new BinsKind(0.01)));

    private long[] event(long value, long stamp) {
        long[] event = new long[layout.eventWords];
        Event.setValue(event, 0, value, (double) value);
        event[Event.DETAIL] = Event.UNTIMED;
        event[Event.STAMP] = stamp;
        return event;
    }

    @Test
    void theLastValueStaysWhenTheClockPassesAStampThatWasMergedIn() throws InterruptedException {
        DetachedState fromAFasterClock = new DetachedState(layout);
        fromAFasterClock.add(event(1, Latest.stampNow() + 200_000_000));
        DetachedState state = new DetachedState(layout);
        state.merge(fromAFasterClock.copy());
        state.add(event(2, Latest.stampNow()));
        Row before = state.copy();

        Thread.sleep(250);

        assertThat(state.copy().words).isEqualTo(before.words);
    }
}
