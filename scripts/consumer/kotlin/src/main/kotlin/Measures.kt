import dev.upsum.Aggregates
import dev.upsum.Aggregator
import dev.upsum.CustomTimeSeries
import dev.upsum.KeyCodec
import dev.upsum.Measure
import dev.upsum.TimeBuckets
import dev.upsum.Totals
import dev.upsum.store.Selection
import java.math.BigDecimal
import java.time.ZoneOffset

@JvmRecord
data class Usage(val tenant: String, val model: String?)

class Call(val tokens: Int, val cost: BigDecimal?, val failed: Boolean)

val tokens = Measure.sumLong<Call>("tokens") { it.tokens.toLong() }
val wasted = Measure.sumDecimal("wasted", 9, Call::cost).where(Call::failed)
val measures = Aggregates.allOf(tokens, wasted)
val hourly: CustomTimeSeries<Usage, Call, Totals> =
    Aggregator.builder().buildTimeSeries(TimeBuckets.hours(ZoneOffset.UTC), measures)
val keys = KeyCodec.bucketed(KeyCodec.ofRecord(Usage::class.java))

fun severalMeasures() {
    hourly.offer(Usage("acme", null), Call(3, null, true))
    hourly.offer(Usage("acme", "small"), Call(4, BigDecimal("0.5"), true))

    val acme = Selection.of(hourly, keys).where("tenant", "acme").total()
    check(acme[tokens] == 7L && acme[wasted].compareTo(BigDecimal("0.5")) == 0) { "should be 7 and 0.5, but was $acme" }
}
