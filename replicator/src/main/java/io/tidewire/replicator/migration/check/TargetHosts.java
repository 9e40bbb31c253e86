package io.tidewire.replicator.migration.check;

import io.tidewire.core.io.HostPort;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.mysql.client.ClusterNodes;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;

/** Checks that the target is a release that Tidewire can serve, and that all hosts of --target are nodes of one cluster. */
record TargetHosts(Session target, CheckReport report) {
    void requireSupportedRelease() {
        target.flavor().unsupportedRelease(target).ifPresent(reason -> {
            throw new StopException(
                    StopCode.TARGET_UNSUPPORTED, "Tidewire cannot write to " + target.peer() + ". " + reason);
        });
    }

    /** A host of another cluster would look like a target without the task, so a new task needs every host to answer. */
    void requireOneCluster(boolean isNewTask) {
        ServerUrl url = target.url();
        for (HostPort host : url.addresses()) {
            if (!host.equals(target.address())) {
                try (Session other = new Session("target", url.at(host))) {
                    requireSameCluster(other);
                } catch (RetryException e) {
                    if (isNewTask) {
                        throw new RetryException(
                                e.getMessage() + " A new task starts only when every host of --target answers.", e);
                    }
                    report.warn(e.getMessage() + " The task uses the other hosts of --target meanwhile.");
                }
            }
        }
    }

    private void requireSameCluster(Session other) {
        if (!target.flavor().has(Feature.SEVERAL_NODES)
                || !other.flavor().has(Feature.SEVERAL_NODES)
                || !new ClusterNodes(target).members().containsKey(new ClusterNodes(other).ownId())) {
            throw new StopException(
                    StopCode.TARGET_UNSUPPORTED,
                    "--target names " + target.address() + " and " + other.address()
                            + ", which are not nodes of one TiDB cluster. Name one server, or only nodes of one cluster.");
        }
    }
}
