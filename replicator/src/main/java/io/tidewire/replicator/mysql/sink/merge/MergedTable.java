package io.tidewire.replicator.mysql.sink.merge;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.tidewire.replicator.model.rules.Remedies;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.sink.merge.layout.Change;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import io.tidewire.replicator.mysql.sink.merge.layout.Layout;
import io.tidewire.replicator.mysql.sink.merge.layout.LayoutChanges;
import io.tidewire.replicator.mysql.sink.merge.layout.LayoutJoin;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * All that the tasks of one merged table share. The names of the components are part of the stored format.
 *
 * @param layout what the table is like once {@code changes} are made
 * @param forms the definitions that its shards have, by {@link Form#digest}
 *
 * @param sentAt a digest of the table's definition just before the first change was sent, and empty if it has not been
 * @param designed whether someone else has made the table, so that it is never dropped
 */
public record MergedTable(
        Layout layout, Map<String, Use> forms, List<Change> changes, String sentAt, boolean designed) {
    static final MergedTable NONE = new MergedTable(Layout.empty(""), Map.of(), List.of(), "", false);

    /** A form, how many DDL have led to it, and how many shards of each task have it. */
    public record Use(Form form, int version, Map<String, Integer> shards) {}

    /** The highest {@link Use#version}. The shards with a lower one are behind. */
    int version() {
        return forms.values().stream().mapToInt(Use::version).max().orElse(0);
    }

    int versionOf(String digest) {
        return Optional.ofNullable(forms.get(digest)).map(Use::version).orElse(0);
    }

    /** The remedy that fits every stop at a merged table. */
    public static String howToStartAnew(TableName merged) {
        return "To make " + merged
                + " anew from the shards as they are now, drop it on the target, and run tidewire recopy --table "
                + Remedies.quoted(merged) + ".";
    }

    boolean exists() {
        return !layout.columns().isEmpty();
    }

    List<Form> formsInUse() {
        return forms.values().stream().map(Use::form).toList();
    }

    Form form(String digest) {
        return requireNonNull(forms.get(digest)).form();
    }

    public Set<String> tasks() {
        return forms.values().stream()
                .flatMap(use -> use.shards().keySet().stream())
                .collect(toCollection(TreeSet::new));
    }

    public int shardCount() {
        return forms.values().stream()
                .flatMap(use -> use.shards().values().stream())
                .mapToInt(count -> count)
                .sum();
    }

    boolean holdsRows() {
        return changes.stream().anyMatch(Change::holdsRows);
    }

    /** The same table with {@code more} shards of a form, or fewer. {@code version} counts for a new form. The layout stays. */
    MergedTable counting(String task, Form form, int version, int more) {
        String digest = form.digest();
        Map<String, Integer> shards = new TreeMap<>(
                forms.getOrDefault(digest, new Use(form, version, Map.of())).shards());
        shards.merge(task, more, (had, added) -> had + added == 0 ? null : had + added);
        Map<String, Use> all = new LinkedHashMap<>(forms);
        all.compute(
                digest,
                (key, old) -> shards.isEmpty() ? null : new Use(form, old == null ? version : old.version(), shards));
        return new MergedTable(layout, all, changes, sentAt, designed);
    }

    /** The same table with the layout that its shards need, and the changes that lead there. */
    MergedTable joined(TableName name) {
        Layout next = LayoutJoin.of(layout, formsInUse());
        List<Change> more = designed && !exists() ? List.of() : LayoutChanges.between(name, layout, next);
        return new MergedTable(
                next, forms, Stream.concat(changes.stream(), more.stream()).toList(), sentAt, designed);
    }

    MergedTable withChanges(List<Change> due, String fingerprint) {
        return new MergedTable(layout, forms, due, fingerprint, designed);
    }
}
