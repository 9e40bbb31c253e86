/** The ways in which applications would behave differently on the target. */
package io.tidewire.replicator.migration.findings;
