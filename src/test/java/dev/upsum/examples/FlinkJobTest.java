package dev.upsum.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class FlinkJobTest {
    @Test
    @Timeout(120)
    void theExamplePrintsEveryRequestOnceInThreeRoutesAndFiveMinutes() throws Exception {
        PrintStream console = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            FlinkJob.main(new String[0]);
        } finally {
            System.setOut(console);
        }

        List<Integer> counts = Pattern.compile("(\\d+) requests")
                .matcher(printed.toString(UTF_8))
                .results()
                .map(count -> Integer.valueOf(count.group(1)))
                .toList();
        assertThat(counts).hasSize(3 * 5);
        assertThat(counts.stream().mapToInt(count -> count).sum()).isEqualTo(FlinkJob.REQUESTS);
    }
}
