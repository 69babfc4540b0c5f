package dev.upsum.internal.journal;

import java.io.IOException;

/** Words the refusals of a recovery, each with the file that it is about. For one thread. */
final class Damage {
    /** The file whose bytes are being parsed. */
    String reading = Names.CHECKPOINT;

    private final Disk disk;

    Damage(Disk disk) {
        this.disk = disk;
    }

    IOException in(String name, String what) {
        return inPaths(disk.pathOf(name), what);
    }

    IOException inPaths(String paths, String what) {
        return new IOException("the journal's file " + paths + " " + what + "; restore the directory, or have"
                + " Journal.salvage keep what is whole and report the rest");
    }

    /** Its checksums hold, and yet a codec or a check has refused it. */
    IOException unreadable(RuntimeException cause) {
        return new IOException(
                "cannot read the journal's file " + disk.pathOf(reading) + ": " + cause.getMessage(), cause);
    }
}
