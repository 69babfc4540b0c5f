import dev.upsum.Aggregator
import dev.upsum.Distinct
import dev.upsum.Recorder
import dev.upsum.Summary
import dev.upsum.TimeBuckets
import java.time.Duration

// Typed values, because Kotlin converts only literals.
val anInt: Int = 1
val aLong: Long = 1
val aDouble: Double = 1.0

fun main() {
    plainValues()
    valuesWithIds()
    severalMeasures()
}

fun plainValues() {
    val builder = Aggregator.builder()

    val byName = builder.build<String>()
    byName.offer("k", anInt)
    byName.offer("k", aLong)
    byName.offer("k", aDouble)
    byName.offer("k", 1)
    byName.offer("k", 1L)
    byName.offer("k", 1.0)
    byName.offer("k", 3_000_000_000)
    check(byName["k"].sumAsLong() == 3_000_000_006)

    val series = builder.buildTimeSeries<String>(TimeBuckets.of(Duration.ofHours(1)))
    series.offer("k", anInt)
    series.offer("k", aLong)
    series.offer("k", aDouble)
    series.offer("k", 1)
    val recorder: Recorder<String> = series
    recorder.offer("k", anInt)
    recorder.offer("k", aLong)
    recorder.offer("k", aDouble)
    recorder.offer("k", 1)
    expect(series["k"], ones = 8)

    val byNumber = builder.buildForLongKeys()
    byNumber.offer(aLong, anInt)
    byNumber.offer(aLong, aLong)
    byNumber.offer(aLong, aDouble)
    byNumber.offer(1, 1)
    expect(byNumber[1], ones = 4)

    val accumulator = builder.buildAccumulator()
    accumulator.offer(anInt)
    accumulator.offer(aLong)
    accumulator.offer(aDouble)
    accumulator.offer(1)
    listOf(1L).forEach(accumulator::offer)
    listOf(1.0).forEach(accumulator::offer)
    expect(accumulator.summary(), ones = 6)
}

fun valuesWithIds() {
    val longIds = Aggregator.builder().distinct(Distinct.longIds())
    val textIds = Aggregator.builder().distinct(Distinct.textIds())

    val byName = longIds.build<String>()
    byName.offerWithId("k", anInt, aLong)
    byName.offerWithId("k", aDouble, aLong)
    byName.offerWithId("k", 1.0, 1)
    expect(byName["k"], ones = 3)
    check(byName["k"].distinctCount() == 1L)

    val series = textIds.buildTimeSeries<String>(TimeBuckets.of(Duration.ofHours(1)))
    series.offerWithId("k", anInt, "id")
    series.offerWithId("k", aDouble, "id")
    val recorder: Recorder<String> = series
    recorder.offerWithId("k", anInt, "id")
    recorder.offerWithId("k", 1.0, "id")
    expect(series["k"], ones = 4)

    val byNumber = longIds.buildForLongKeys()
    byNumber.offerWithId(aLong, anInt, aLong)
    byNumber.offerWithId(aLong, aDouble, aLong)
    byNumber.offerWithId(1, 1.0, 1)
    expect(byNumber[1], ones = 3)

    val accumulator = textIds.buildAccumulator()
    accumulator.offerWithId(anInt, "id")
    accumulator.offerWithId(aDouble, "id")
    expect(accumulator.summary(), ones = 2)
}

fun expect(summary: Summary, ones: Long) =
    check(summary.count() == ones && summary.sumAsLong() == ones) { "should be $ones ones, but was $summary" }
