package io.tidewire.cli.dm;

import io.tidewire.replicator.model.rules.Ignore;
import java.util.List;
import java.util.Optional;

/** The settings of the Tidewire task that takes over one source. */
record TaskSettings(
        String name,
        String sourceId,
        Login source,
        TableLists lists,
        Routing.Rules routes,
        List<Ignore> ignores,
        Optional<Takeover> takeover) {}
