package io.tidewire.replicator.model.task;

import io.tidewire.replicator.model.change.Position;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A binlog position as a user gives it: a file and offset, or the set of GTIDs before the position. */
public record StartingPoint(String text, Optional<StartingPoint> replayUntil) {
    /** For {@link #replayUntil}: where the binlog ends when the task starts. */
    public static final StartingPoint NOW = new StartingPoint("now", Optional.empty());

    private static final Pattern IN_FILE = Pattern.compile("(.+\\.\\d{6,}):(\\d{1,18})");
    private static final Pattern MARIADB = Pattern.compile("\\d{1,10}-\\d{1,10}-\\d{1,19}");
    private static final Pattern MYSQL = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}:[\\w:-]+");

    /** GTIDs may be pasted with line breaks. */
    public static StartingPoint parse(String given) {
        String gtids = given.replace("\\n", "").replaceAll("\\s", "").toLowerCase(Locale.ROOT);
        if (IN_FILE.matcher(given.strip()).matches()) {
            return new StartingPoint(given.strip(), Optional.empty());
        }
        if (!consistsOf(gtids, MARIADB) && !consistsOf(gtids, MYSQL)) {
            throw new IllegalArgumentException("it is FILE:OFFSET, such as binlog.000007:4, or a set of GTIDs");
        }
        return new StartingPoint(gtids, Optional.empty());
    }

    private static boolean consistsOf(String list, Pattern form) {
        return Stream.of(list.split(",", -1)).allMatch(form.asMatchPredicate());
    }

    /** This point as a position on {@code server}. The position has either a file and offset or GTIDs, but not both. */
    public Position on(String server) {
        Matcher file = IN_FILE.matcher(text);
        return file.matches()
                ? new Position(server, file.group(1), Long.parseLong(file.group(2)), null)
                : new Position(server, "", 0, text);
    }
}
