package dev.upsum.benchmarks.harness;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/** Names the hardware that a table was measured on. */
final class Machine {
    private static final Path CPU_INFO = Path.of("/proc/cpuinfo");

    private Machine() {}

    static String describe() throws IOException {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        return "%d cores of %s, %d GiB, %s"
                .formatted(
                        system.getAvailableProcessors(),
                        processor(system.getArch()),
                        Math.round(system.getTotalMemorySize() / 0x1p30),
                        system.getName());
    }

    private static String processor(String architecture) throws IOException {
        if (!Files.exists(CPU_INFO)) {
            return architecture;
        }
        return Files.readAllLines(CPU_INFO).stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse(architecture);
    }
}
