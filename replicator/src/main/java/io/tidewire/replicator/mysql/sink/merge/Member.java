package io.tidewire.replicator.mysql.sink.merge;

import io.tidewire.replicator.model.change.Ddl;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a task has stored of one shard.
 *
 * @param name the name under which the task keeps the shard's state
 * @param form its {@link Form#digest}
 */
public record Member(String task, TableName name, TableName merged, Role role, String form, History history) {
    /** How it stands to the merged table. */
    public enum Role {
        SHARD,
        /** The task no longer follows it, and its rows have stayed. */
        LEFT,
        /** The working copy of a shard, under the source's name. It has no rows in the merged table. */
        GHOST
    }

    /**
     * The names of the components are part of the stored format.
     *
     * @param filled whether the merged table may have rows of it
     * @param retired the ids of the columns that it has dropped
     * @param changedBy the last DDL that was recorded for it
     * @param ghostForm a working copy's definition, which is no business of other tasks yet
     */
    public record History(
            boolean filled,
            List<String> retired,
            Ddl.@Nullable Id changedBy,
            @Nullable Form ghostForm) {}

    /** What the origin column has in its rows. A task's name stands for the source, since it outlasts a failover. */
    String origin(Router router) {
        return task + ":" + router.onSource(name);
    }

    boolean hasSeen(Ddl ddl) {
        return history.changedBy() != null && ddl.id().isSameAs(history.changedBy());
    }

    Member as(Role other) {
        return new Member(task, name, merged, other, form, history);
    }

    Member filled(boolean filled) {
        return new Member(
                task,
                name,
                merged,
                role,
                form,
                new History(filled, history.retired(), history.changedBy(), history.ghostForm()));
    }
}
