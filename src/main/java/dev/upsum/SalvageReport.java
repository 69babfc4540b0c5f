package dev.upsum;

import dev.upsum.internal.journal.Salvager;
import java.util.List;

/** What {@link Journal#salvage} had to leave out. It has no codec, so it counts bytes and not events. Immutable and thread-safe. */
public final class SalvageReport {
    private final List<Salvager.Loss> losses;

    SalvageReport(List<Salvager.Loss> losses) {
        this.losses = losses;
    }

    /** One sentence for each damaged place, with its file. Empty if nothing was damaged. */
    public List<String> losses() {
        return losses.stream().map(Salvager.Loss::what).toList();
    }

    /** How many bytes of rows and records were left out, as far as that is known. */
    public long bytesLeftOut() {
        return losses.stream().mapToLong(Salvager.Loss::bytes).sum();
    }

    @Override
    public String toString() {
        return losses.isEmpty() ? "SalvageReport[nothing was damaged]" : "SalvageReport" + losses();
    }
}
