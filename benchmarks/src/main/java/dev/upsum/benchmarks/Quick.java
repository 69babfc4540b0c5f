package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.JmhRunner;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.offers.Contender;
import java.util.List;

/** The program behind {@code scripts/benchmark --quick}: a few offer rows, printed and not written anywhere. */
public final class Quick {
    /** With a single fork, it takes more iterations to get a usable error. */
    private static final int LENGTH = 2;

    private Quick() {}

    public static void main(String[] words) {
        if (List.of(words).contains("--help")) {
            System.out.println(QuickArguments.usage());
            return;
        }
        QuickArguments arguments;
        try {
            arguments = QuickArguments.parse(words);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n\n" + QuickArguments.usage());
            System.exit(2);
            return;
        }
        OfferForks forks = new OfferForks(new JmhRunner(false), arguments.writers(), LENGTH);
        OfferRace race = new OfferRace(forks, arguments.forks());
        for (OfferCase row : arguments.rows()) {
            System.out.println("== " + row.label() + ", " + arguments.writers().label());
            if (arguments.upsumOnly()) {
                print(race.score(row, Contender.UPSUM));
            } else {
                race.run(List.of(row));
                print(race.score(row, Contender.UPSUM));
                OfferRace.MAP_PEERS.forEach(peer -> print(race.score(row, peer)));
                print(
                        "ratio",
                        row.targetOn(arguments.writers())
                                .judge(race.compare(row).ratio()));
            }
        }
    }

    private static void print(Score score) {
        print(score.name(), score.toString());
    }

    private static void print(String name, String figure) {
        System.out.printf("%-18s%s%n", name, figure);
    }
}
