/** The verdict on whether applications can switch to the target, and the last steps before it. */
package io.tidewire.replicator.migration.cutover;
