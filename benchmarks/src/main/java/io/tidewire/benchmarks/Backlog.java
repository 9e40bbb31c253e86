package io.tidewire.benchmarks;

import io.tidewire.testkit.Server;
import java.io.IOException;

/** The tables that a source starts with, and the changes that appliers then catch up on. All are in the database bench. */
interface Backlog {
    /** What the command line calls it. */
    String label();

    String title();

    void prepare(Server source) throws IOException;

    void run(Server source) throws IOException;
}
