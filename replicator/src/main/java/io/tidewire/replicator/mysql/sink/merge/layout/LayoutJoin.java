package io.tidewire.replicator.mysql.sink.merge.layout;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.schema.Widening;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The layout that holds the rows of all shards, and differs least from the present one. A column or a plain index comes with the
 * first shard that has it, and goes with the last. A unique key comes with the last, and goes with the first. A type widens with the
 * first shard. Every other change waits until all shards agree.
 */
public final class LayoutJoin {
    /** No table can hold the rows of both forms. They are the same form if it is at odds with the merged table itself. */
    public static final class Conflict extends RuntimeException {
        private final transient Form one;
        private final transient Form other;

        Conflict(String reason, Form one, Form other) {
            super(reason);
            this.one = one;
            this.other = other;
        }

        /** {@code show} names a shard of a form, and gives its definition. */
        public String describe(TableName merged, Function<Form, String> show) {
            return one.equals(other)
                    ? "a shard does not fit " + merged + ", as " + getMessage() + ": " + show.apply(one) + "."
                    : "two shards of " + merged + " cannot be merged, as " + getMessage() + ": " + show.apply(one)
                            + ", and " + show.apply(other) + ". Make them alike on the source, or exclude one.";
        }
    }

    /** One form's column. */
    private record Variant(Form form, String name, ColumnSpec spec) {}

    private final Layout old;
    private final List<Form> forms;
    private final Map<String, List<Variant>> variants = new LinkedHashMap<>();

    private LayoutJoin(Layout old, List<Form> forms) {
        this.old = old;
        this.forms = forms;
        for (Form form : forms) {
            if (form.table().indexOf(old.origin()) >= 0) {
                throw new Conflict("a shard has a column with the name of the --origin-column", form, form);
            }
            List<ColumnSpec> specs = form.specs();
            for (int i = 0; i < specs.size(); i++) {
                variants.computeIfAbsent(form.ids().get(i), id -> new ArrayList<>())
                        .add(new Variant(form, form.table().columnNames().get(i), specs.get(i)));
            }
        }
    }

    /** With no form, the layout stays as it is. */
    public static Layout of(Layout old, List<Form> forms) {
        return forms.isEmpty() ? old : new LayoutJoin(old, forms).join();
    }

    private Layout join() {
        List<Layout.Slot> slots = named(order().stream()
                .map(id -> slot(id, requireNonNull(variants.get(id))))
                .toList());
        return new Layout(
                slots,
                keys(),
                old.origin(),
                old.columns().isEmpty() ? forms.get(0).printed().options() : old.options(),
                Stream.concat(
                                old.droppedIds().stream(),
                                old.columns().stream().map(Layout.Slot::id).filter(id -> !variants.containsKey(id)))
                        .toList());
    }

    private List<String> order() {
        if (forms.stream().map(Form::ids).distinct().count() == 1) {
            return forms.get(0).ids();
        }
        List<String> order = old.columns().stream()
                .map(Layout.Slot::id)
                .filter(variants::containsKey)
                .collect(toCollection(ArrayList::new));
        for (Form form : forms) {
            for (int i = 0; i < form.ids().size(); i++) {
                if (!order.contains(form.ids().get(i))) {
                    order.add(
                            i == 0 ? 0 : order.indexOf(form.ids().get(i - 1)) + 1,
                            form.ids().get(i));
                }
            }
        }
        return order;
    }

    private Layout.Slot slot(String id, List<Variant> all) {
        Optional<Layout.Slot> present = old.slot(id);
        boolean everywhere = all.size() == forms.size();
        ColumnSpec spec = present.map(Layout.Slot::spec).orElse(all.get(0).spec());
        ColumnSpec first = all.get(0).spec();
        if (everywhere
                && !spec.isAlike(first)
                && all.stream().map(Variant::spec).allMatch(first::isAlike)) {
            spec = first;
        }
        for (Variant variant : all) {
            spec = widened(spec, variant, everywhere, all);
        }
        if (!spec.column().nullable()
                && all.stream().anyMatch(variant -> variant.spec().column().nullable())) {
            spec = spec.nullable();
        }
        String filling = spec.filling();
        boolean agreed = all.stream().map(Variant::name).distinct().count() == 1;
        return new Layout.Slot(
                id,
                agreed || present.isEmpty() ? all.get(0).name() : present.get().name(),
                spec,
                everywhere || present.isEmpty() || present.get().filling().equals(filling) ? filling : "");
    }

    /** The default has to stay while any shard lacks the column, since that shard's rows take it. */
    private static ColumnSpec widened(ColumnSpec spec, Variant variant, boolean everywhere, List<Variant> all) {
        ColumnSpec other = variant.spec();
        if (spec.holdsValuesOf(other)) {
            return everywhere && !spec.holds(other) && other.holds(spec) ? other : spec;
        } else if (other.holdsValuesOf(spec)) {
            return everywhere && other.holds(spec) ? other : spec.withTypeOf(other);
        }
        return Widening.common(spec.column(), other.column())
                .map(wide -> spec.withType(wide.declared(), wide))
                .filter(wide -> wide.holdsValuesOf(other))
                .orElseThrow(() -> new Conflict(
                        "no type for the column " + variant.name() + " holds the values of both",
                        variant.form(),
                        all.stream()
                                .filter(one -> !one.spec().holdsValuesOf(other) && !other.holdsValuesOf(one.spec()))
                                .findFirst()
                                .orElse(variant)
                                .form()));
    }

    /** A column waits for its name for as long as another column has it. */
    private List<Layout.Slot> named(List<Layout.Slot> wanted) {
        List<Layout.Slot> slots = new ArrayList<>(wanted);
        for (int i = 0; i < slots.size(); i++) {
            Layout.Slot slot = slots.get(i);
            Optional<String> present = old.slot(slot.id()).map(Layout.Slot::name);
            Predicate<String> taken = name -> slots.stream()
                    .anyMatch(other ->
                            !other.id().equals(slot.id()) && other.name().equalsIgnoreCase(name));
            if (taken.test(slot.name()) && !present.equals(Optional.of(slot.name()))) {
                slots.set(i, slot.named(present.orElseGet(() -> free(slot.name(), taken))));
                i = -1; // An earlier column may have wanted the name that this one keeps.
            }
        }
        return slots;
    }

    private static String free(String name, Predicate<String> taken) {
        String stem = name.substring(0, Math.min(name.length(), 58));
        return Stream.concat(
                        Stream.of(name),
                        IntStream.iterate(2, number -> number + 1).mapToObj(number -> stem + "_" + number))
                .filter(taken.negate())
                .findFirst()
                .orElseThrow();
    }

    private List<Layout.Key> keys() {
        Map<String, List<Layout.Key>> bySignature = new LinkedHashMap<>();
        Function<List<Layout.Key>, Optional<Layout.Key>> primary = keys ->
                keys.stream().filter(key -> key.kind().equals("PRIMARY")).findFirst();
        Optional<Layout.Key> key =
                primary.apply(old.columns().isEmpty() ? forms.get(0).keys() : old.keys());
        for (Form form : forms) {
            List<Layout.Key> own = form.keys();
            if (!primary.apply(own).equals(key)) {
                throw new Conflict(
                        "their primary keys differ",
                        form,
                        forms.stream()
                                .filter(other -> primary.apply(other.keys()).equals(key))
                                .findFirst()
                                .orElse(form));
            }
            own.stream()
                    .collect(toMap(Layout.Key::signature, one -> one, (first, twin) -> first, LinkedHashMap::new))
                    .forEach((signature, one) -> bySignature
                            .computeIfAbsent(signature, any -> new ArrayList<>())
                            .add(one));
        }
        bySignature.values().removeIf(alike -> alike.get(0).isUnique() && alike.size() < forms.size());
        if (!old.origin().isEmpty()) {
            // The application searches by the shards' key, and Tidewire by the origin.
            Layout.Key search = key.map(found -> new Layout.Key("KEY", "shard_key", found.parts()))
                    .orElseGet(() -> new Layout.Key("KEY", old.origin(), "(" + Layout.quoted(old.origin()) + ")"));
            bySignature.putIfAbsent(search.signature(), List.of(search));
        }
        Map<String, String> names = old.keys().stream()
                .filter(one -> bySignature.containsKey(one.signature()))
                .collect(toMap(Layout.Key::signature, Layout.Key::name));
        bySignature.forEach((signature, alike) -> {
            String present = names.remove(signature);
            Predicate<String> taken = name -> names.values().stream().anyMatch(name::equalsIgnoreCase);
            String wanted = alike.get(0).name();
            boolean agreed = alike.stream().allMatch(one -> one.name().equals(wanted));
            names.put(
                    signature,
                    present == null ? free(wanted, taken) : agreed && !taken.test(wanted) ? wanted : present);
        });
        return bySignature.entrySet().stream()
                .map(alike -> alike.getValue().get(0).named(requireNonNull(names.get(alike.getKey()))))
                .toList();
    }
}
