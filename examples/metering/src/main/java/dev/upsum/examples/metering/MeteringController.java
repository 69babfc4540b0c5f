package dev.upsum.examples.metering;

import static org.springframework.http.HttpStatus.BAD_REQUEST;
import static org.springframework.http.HttpStatus.NO_CONTENT;
import static org.springframework.http.HttpStatus.OK;
import static org.springframework.http.HttpStatus.SERVICE_UNAVAILABLE;
import static org.springframework.http.HttpStatus.TOO_MANY_REQUESTS;

import dev.upsum.Bucket;
import dev.upsum.Snapshot;
import dev.upsum.Totals;
import dev.upsum.flush.FlushException;
import dev.upsum.store.Selection;
import dev.upsum.store.StorageException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.Optional;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class MeteringController {
    record Quota(long used, long limit, Instant resets) {}

    private final Meter meter;
    private final Plans plans;

    MeteringController(Meter meter, Plans plans) {
        this.meter = meter;
        this.plans = plans;
    }

    @GetMapping("/tenants/{tenant}/models/{model}/quota")
    ResponseEntity<Quota> quota(@PathVariable String tenant, @PathVariable String model) {
        Instant quarter = Meter.QUARTERS.startOf(Instant.now());
        long used = meter.tokensIn(new Bucket<>(plans.key(tenant, model), quarter));
        long limit = plans.tenant(tenant).quota();
        return ResponseEntity.status(used < limit ? OK : TOO_MANY_REQUESTS)
                .body(new Quota(used, limit, Meter.QUARTERS.endOf(quarter)));
    }

    /** The call has been served, so it is billed even if it is past the quota. */
    @PostMapping("/tenants/{tenant}/models/{model}/calls")
    @ResponseStatus(NO_CONTENT)
    void report(@PathVariable String tenant, @PathVariable String model, @RequestBody Report report) {
        meter.record(plans.key(tenant, model), report.priced(plans.price(model)), report.timeOr(Instant.now()));
    }

    @GetMapping("/tenants/{tenant}/invoices/{month}")
    Invoice invoice(@PathVariable String tenant, @PathVariable YearMonth month) {
        ZoneId zone = plans.tenant(tenant).zone();
        Instant from = month.atDay(1).atStartOfDay(zone).toInstant();
        Instant to = month.plusMonths(1).atDay(1).atStartOfDay(zone).toInstant();
        return Invoice.of(
                from,
                to,
                between(meter.select(), from, to).where("tenant", tenant).groupBy(Meter.Key.class));
    }

    @GetMapping("/admin/usage")
    Snapshot<Meter.Key, Totals> usage(
            @RequestParam Optional<String> tenant,
            @RequestParam Optional<Instant> from,
            @RequestParam Optional<Instant> to) {
        var range = between(meter.select(), from.orElse(Instant.MIN), to.orElse(Instant.MAX));
        return tenant.map(name -> range.where("tenant", name)).orElse(range).groupBy(Meter.Key.class);
    }

    private static <K, V> Selection<K, V> between(Selection<K, V> all, Instant from, Instant to) {
        try {
            return all.between(from, to);
        } catch (IllegalArgumentException badRange) {
            throw new ResponseStatusException(BAD_REQUEST, badRange.getMessage(), badRange);
        }
    }

    @ExceptionHandler
    ProblemDetail unreadable(HttpMessageNotReadableException e) {
        return ProblemDetail.forStatusAndDetail(
                BAD_REQUEST, e.getMostSpecificCause().getMessage());
    }

    @ExceptionHandler
    ProblemDetail outOfRange(DateTimeException e) {
        return ProblemDetail.forStatusAndDetail(BAD_REQUEST, e.getMessage());
    }

    @ExceptionHandler({FlushException.class, StorageException.class})
    ProblemDetail databaseFailed() {
        return ProblemDetail.forStatusAndDetail(
                SERVICE_UNAVAILABLE, "the database cannot be used, and the log says why; calls are still metered");
    }
}
