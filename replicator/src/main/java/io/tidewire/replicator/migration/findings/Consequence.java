package io.tidewire.replicator.migration.findings;

import io.tidewire.replicator.model.task.Finding;
import java.util.Locale;

/** The kinds of finding, by what applications will notice. Their names begin the ids, and are stable. docs/findings.md lists them. */
public enum Consequence {
    LETTER_CASE(
            "Letter case counts on one side only. A search for 'Admin' finds 'admin' on just one, and a unique key there allows only one of them."),
    COLLATION("Letter case is treated as before, but some other characters compare or sort differently."),
    CHARSET("Text is stored as UTF-8, so LENGTH and HEX give other results, and the column takes more characters."),
    ORPHANS("Some child rows no longer match their parent, so joins and cascades miss them."),
    DEFAULT("An INSERT or UPDATE that leaves the column out stores another value, or fails."),
    GENERATED(
            "The column is no longer computed. It keeps the source's values, and from the cut-over on the application has to write it."),
    COMPUTED("The target computes the column itself, and gets another value for some new rows."),
    INVISIBLE("SELECT * shows the column, and an INSERT without a list of columns needs a value for it."),
    ZEROFILL("Clients get the number without its leading zeros."),
    SPATIAL("The column is a blob with the same bytes, and spatial and vector functions fail."),
    TYPE("The column is text, which takes invalid values, and compares and sorts as text."),
    UNIQUE_KEY("Duplicates are no longer refused, so REPLACE and ON DUPLICATE KEY UPDATE add rows."),
    CHECK("Values that the source refuses are stored."),
    FOREIGN_KEY("The foreign key is not enforced, and does not cascade."),
    FULLTEXT("Searches with MATCH ... AGAINST fail."),
    PARTITIONS("Statements that name a partition fail or reach other rows, or a new row finds no partition."),
    MERGED(
            "Statements have to name the merged table, where they find the rows of all shards. It has no foreign keys, checks or partitions."),
    ROWS_LEFT_OUT("Queries miss the rows that do not meet the condition."),
    COLUMN_LEFT_OUT("Statements that name the column fail."),
    VIEW_MISSING("Queries of the view fail, unless someone has made one in its place."),
    VIEW_RIGHTS("The view runs with other rights, so an account that may read only the view can be refused."),
    VIEW_ORDER("A query of the view gets its rows in no order, unless it has an ORDER BY of its own."),
    VIEW_WRITES("INSERT, UPDATE and DELETE through the view fail."),
    TRIGGER("The trigger no longer fires."),
    EVENT("The event no longer runs."),
    ROUTINE("Calls of the procedure or function fail."),
    HIDDEN_PROGRAMS("There may be triggers, events or routines, none of which is copied."),
    SETTING("Sessions that do not set the variable themselves get other results or errors."),
    STATEMENT("Statements with this clause fail, or do less than on the source."),
    ID_ORDER("Each TiDB node hands out ids from a block of its own, so a later row can get a lower id."),
    SOURCE_WRITABLE("A write to the source after the verdict would be lost."),
    HIDDEN_XA("An XA transaction may be prepared on the source. If it commits after the verdict, its rows are lost."),
    REHEARSAL_ERROR("The application has run a statement that fails on the target."),
    REHEARSAL_RESULT("The application has run a query that gives another result on the target."),
    SESSION("The session cannot move, so its connection would be closed at the switch."),
    TARGET_WRITABLE("A write to the target after the way back would be lost."),
    SOURCE_CHANGED("The way back overwrites the rows that the source has taken since the switch."),
    DEFINITION("What was changed on one side since the switch does not reach the other."),
    UNLOGGED_CASCADE("The binlog lacks the child rows that the key changes, so consumers get no message for them."),
    INDEX(Finding.Level.NOTE, "Queries may be slower, and a hint that names a missing index fails."),
    RANDOM_IDS(
            Finding.Level.NOTE,
            "New ids are large and in no order, and an INSERT with an id needs allow_auto_random_explicit_insert."),
    VIEW_READ_ONLY(Finding.Level.NOTE, "The source would take writes through the view, and the target does not."),
    JSON_ORDER(Finding.Level.NOTE, "JSON objects are printed with their keys in another order."),
    JSON_NUMBERS(Finding.Level.NOTE, "A new row's number is spelled in a standard way, such as 1.5 for 1.50.");

    private final Finding.Level level;
    private final String text;

    Consequence(String text) {
        this(Finding.Level.CHANGE, text);
    }

    Consequence(Finding.Level level, String text) {
        this.level = level;
        this.text = text;
    }

    /** The id of a finding about {@code subject}, which has the source's names. */
    public String id(Object subject) {
        return subject.toString().isEmpty() ? toString() : this + ":" + subject;
    }

    public Finding of(Object subject, String detail, String cure) {
        return new Finding(id(subject), level, text, detail, cure, false);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
