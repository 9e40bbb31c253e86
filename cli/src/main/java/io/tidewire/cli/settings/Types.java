package io.tidewire.cli.settings;

import io.tidewire.cli.settings.ValueType.Scalar;
import io.tidewire.core.io.HostPort;
import io.tidewire.replicator.kafka.target.Placement;
import io.tidewire.replicator.model.rules.CollationRule;
import io.tidewire.replicator.model.rules.Filters;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.rules.Merge;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.SpoolSettings;
import io.tidewire.replicator.model.task.StartingPoint;
import io.tidewire.replicator.model.task.Tls;
import io.tidewire.replicator.model.task.Writers;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The types of single values, and their parsers. No message repeats the text, because it may be a password. */
final class Types {
    static final Scalar<Boolean> BOOLEAN = new Scalar<>("`true`", Boolean.class, Types::bool);
    static final Scalar<Integer> NUMBER = new Scalar<>("N", Integer.class, Types::number);
    static final Scalar<Integer> WRITER_COUNT = new Scalar<>("N", Integer.class, Types::writerCount);
    static final Scalar<Long> SIZE = new Scalar<>("SIZE", Long.class, Types::size);
    static final Scalar<Long> SPOOL_SIZE = new Scalar<>("SIZE", Long.class, Types::spoolSize);
    static final Scalar<Duration> TIME = new Scalar<>("TIME", Duration.class, Types::time);
    static final Scalar<Path> FILE = new Scalar<>("FILE", Path.class, text -> path(text, "FILE"));
    static final Scalar<Path> FOLDER = new Scalar<>("FOLDER", Path.class, text -> path(text, "FOLDER"));
    static final Scalar<String> TASK_NAME = new Scalar<>("NAME", String.class, Types::taskName);
    static final Scalar<HostPort> ADDRESS = new Scalar<>("HOST:PORT", HostPort.class, Types::address);
    static final Scalar<HostPort> BACKEND = new Scalar<>("HOST:PORT", HostPort.class, Types::backend);
    static final Scalar<HostPort> HTTP_ADDRESS = new Scalar<>(
            "[HOST:]PORT", HostPort.class, text -> address(text.replaceFirst("^:?(?=\\d+$)", "127.0.0.1:")));
    static final Scalar<ServerSettings.Url> URL =
            new Scalar<>("URL", ServerSettings.Url.class, ServerSettings.Url::parse);
    static final Scalar<Tls.Mode> TLS_MODE = new Scalar<>("MODE", Tls.Mode.class, Tls.Mode::parse);
    static final Scalar<Selection.Glob> GLOB = new Scalar<>("GLOB", Selection.Glob.class, Selection.Glob::parse);
    static final Scalar<Routes.Rename> RENAME = new Scalar<>("OLD=NEW", Routes.Rename.class, Routes.Rename::parse);
    static final Scalar<CollationRule> COLLATION = new Scalar<>("OLD=NEW", CollationRule.class, CollationRule::parse);
    static final Scalar<Ignore> IGNORE = new Scalar<>("GLOB:KINDS", Ignore.class, Ignore::parse);
    static final Scalar<StartingPoint> PLACE = new Scalar<>("PLACE", StartingPoint.class, StartingPoint::parse);
    static final Scalar<StartingPoint> PLACE_OR_NOW = new Scalar<>(
            "PLACE",
            StartingPoint.class,
            text -> text.equalsIgnoreCase(StartingPoint.NOW.text()) ? StartingPoint.NOW : StartingPoint.parse(text));
    static final Scalar<Merge> MERGE = new Scalar<>("GLOB=TABLE", Merge.class, Merge::parse);
    static final Scalar<Filters.Where> WHERE =
            new Scalar<>("GLOB:CONDITION", Filters.Where.class, Filters.Where::parse);
    static final Scalar<Filters.DroppedColumn> COLUMN =
            new Scalar<>("GLOB.COLUMN", Filters.DroppedColumn.class, Filters.DroppedColumn::parse);
    static final Scalar<Placement.TopicRule> TOPIC =
            new Scalar<>("GLOB=TOPIC", Placement.TopicRule.class, Placement.TopicRule::parse);
    static final Scalar<Placement.PartitionRule> PARTITIONING =
            new Scalar<>("GLOB[:COLUMNS]", Placement.PartitionRule.class, Placement.PartitionRule::parse);
    static final Scalar<ZoneId> ZONE = new Scalar<>("ZONE", ZoneId.class, Types::zone);
    static final Scalar<TableName> TABLE = new Scalar<>("DATABASE.TABLE", TableName.class, Types::table);
    static final Scalar<LogFormat> LOG_FORMAT = new Scalar<>("FORMAT", LogFormat.class, LogFormat::parse);

    private static final int MAX_TASK_NAME = 64;
    private static final Pattern SIZE_FORM = Pattern.compile("(\\d{1,6}) ?([kmgt])i?b?");
    private static final Pattern TIME_FORM = Pattern.compile("(\\d{1,6}) ?(ms|s|m|h)");
    private static final Map<String, ChronoUnit> TIME_UNITS =
            Map.of("ms", ChronoUnit.MILLIS, "s", ChronoUnit.SECONDS, "m", ChronoUnit.MINUTES, "h", ChronoUnit.HOURS);

    private Types() {}

    static Scalar<String> text(String label) {
        return new Scalar<>(label, String.class, text -> text);
    }

    private static void require(boolean valid, String message) {
        if (!valid) {
            throw new IllegalArgumentException(message);
        }
    }

    private static boolean bool(String text) {
        require(text.matches("(?i)true|yes|on|false|no|off"), "it is true or false");
        return text.matches("(?i)true|yes|on");
    }

    private static int number(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("it is a whole number", e);
        }
    }

    private static int writerCount(String text) {
        int count = text.matches("\\d{1,4}") ? Integer.parseInt(text) : 0;
        require(count >= 1 && count <= Writers.MOST, "it is 1 to " + Writers.MOST);
        return count;
    }

    private static long size(String text) {
        Matcher form = SIZE_FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        require(form.matches(), "a size is up to six digits and a unit, such as 512MB or 10GB");
        return Long.parseLong(form.group(1)) << (10 * ("kmgt".indexOf(form.group(2)) + 1));
    }

    private static long spoolSize(String text) {
        long bytes = size(text);
        require(bytes >= SpoolSettings.SMALLEST_LIMIT, "it is 1MB at least");
        return bytes;
    }

    private static Duration time(String text) {
        Matcher form = TIME_FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        require(form.matches(), "a time is up to six digits and a unit, such as 500ms, 30s, 5m or 1h");
        return Duration.of(Long.parseLong(form.group(1)), TIME_UNITS.get(form.group(2)));
    }

    private static ZoneId zone(String text) {
        String name = ZoneId.getAvailableZoneIds().stream()
                .filter(text.strip()::equalsIgnoreCase)
                .findFirst()
                .orElse(text.strip());
        try {
            return ZoneId.of(name.replaceFirst("^([-+])(\\d:)", "$10$2"));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(
                    "a zone is a name such as Asia/Shanghai, or an offset such as +08:00", e);
        }
    }

    private static Path path(String text, String label) {
        try {
            return Path.of(text);
        } catch (InvalidPathException e) {
            throw new IllegalArgumentException("it is no valid " + label, e);
        }
    }

    private static String taskName(String text) {
        require(
                !text.isBlank() && text.length() <= MAX_TASK_NAME,
                "a task's name has 1 to " + MAX_TASK_NAME + " characters");
        return text;
    }

    private static HostPort backend(String text) {
        require(
                !text.matches("(?s).*[,;].*"),
                "it takes one address; for several nodes, repeat the flag or give a list");
        return address(text);
    }

    private static HostPort address(String text) {
        return HostPort.parse(text, 3306);
    }

    private static TableName table(String text) {
        String[] parts = text.split("\\.", 2);
        require(parts.length == 2 && !parts[0].isEmpty() && !parts[1].isEmpty(), "it takes database.table");
        return new TableName(parts[0], parts[1]);
    }
}
