package io.tidewire.proxy.routing;

import java.util.Locale;

/** One of the two servers of a migration. A proxy that is not in front of a migration has only a target. */
public enum Side {
    SOURCE,
    TARGET;

    public Side other() {
        return this == SOURCE ? TARGET : SOURCE;
    }

    @Override
    public String toString() {
        return "the " + name().toLowerCase(Locale.ROOT);
    }
}
