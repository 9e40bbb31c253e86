/** Brings the source up to date with a target that has been serving, by comparing the two. */
package io.tidewire.replicator.migration.wayback;
