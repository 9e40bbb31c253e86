package io.tidewire.replicator.model.change;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** A value of MySQL's JSON type, which knows more scalar types than JSON text can carry. */
public sealed interface Json {
    /** An object, with its members in the server's order. */
    record Members(Map<String, Json> members) implements Json {}

    record Elements(List<Json> elements) implements Json {}

    /**
     * A scalar.
     *
     * @param text a string's content, or anything else as MySQL prints it
     */
    record Scalar(Type type, String text) implements Json {}

    /** The types of scalar. */
    enum Type {
        /** true, false or null. */
        LITERAL,
        INTEGER,
        UNSIGNED,
        DOUBLE,
        DECIMAL,
        STRING,
        DATE,
        TIME,
        DATETIME,
        /** The bytes of any other SQL value, printed as base64:typeN:…. */
        OPAQUE;

        public boolean isNumber() {
            return this == INTEGER || this == UNSIGNED || this == DOUBLE || this == DECIMAL;
        }
    }

    /** The values directly inside this one. */
    default Collection<Json> children() {
        if (this instanceof Members object) {
            return object.members().values();
        }
        return this instanceof Elements array ? array.elements() : List.of();
    }

    /** Whether any scalar in this value passes the test. */
    default boolean anyScalar(Predicate<Scalar> test) {
        for (Json child : children()) {
            if (child.anyScalar(test)) {
                return true;
            }
        }
        return this instanceof Scalar scalar && test.test(scalar);
    }

    /** The approximate length of this value as text. */
    default long size() {
        long size = this instanceof Scalar scalar ? scalar.text().length() + 4 : 4;
        if (this instanceof Members object) {
            for (String key : object.members().keySet()) {
                size += key.length() + 4;
            }
        }
        for (Json child : children()) {
            size += child.size();
        }
        return size;
    }
}
