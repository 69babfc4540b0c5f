package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.upsum.internal.engine.Place;
import dev.upsum.internal.engine.Survey;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The slices that a journal's checkpoint is made of. */
class SurveyTest {
    @Test
    void aTableThatIsSpreadBetweenSlicesGivesNoRowTwice() {
        TimeSeriesAggregator<Integer> series = Way.DIRECT
                .on(Aggregator.builder())
                .maxKeys(100, WhenFull.FOLD)
                .buildTimeSeries(TimeBuckets.hours(ZoneOffset.UTC));
        Recorder<Integer> narrow = series.at(Instant.EPOCH);
        IntStream.range(0, 5).forEach(narrow::increment);
        // Another bucket takes the room for a while, so that this one has an overflow.
        IntStream.range(5, 100).forEach(series.at(Instant.ofEpochSecond(3_600))::increment);
        narrow.increment(100);
        series.discard(bucket -> bucket.key() >= 5);
        Survey survey = new Survey(Inside.engine(series));

        List<Survey.Piece> pieces = new ArrayList<>(survey.nextSlice(1));
        IntStream.range(5, 100).forEach(narrow::increment);
        pieces.addAll(survey.nextSlice(Long.MAX_VALUE));

        assertThat(pieces)
                .extracting(Survey.Piece::place, piece -> piece.rows().events())
                .containsExactly(tuple(Place.KEY, 5L), tuple(Place.OVERFLOW, 1L));
    }
}
