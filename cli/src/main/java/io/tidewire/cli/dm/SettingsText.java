package io.tidewire.cli.dm;

import io.tidewire.cli.settings.Settings;
import io.tidewire.replicator.model.task.Tls;
import java.util.List;
import java.util.Locale;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.ScalarStyle;

/** Writes the settings file. Text from DM's files goes only into quoted values and one-line comments. */
final class SettingsText {
    /** No command knows this key, so none loads a file that still has it. */
    static final String DECISIONS_KEY = Settings.DECISIONS_KEY;

    private final StringBuilder text = new StringBuilder();

    private SettingsText() {}

    static String of(DmTask task, List<TaskSettings> tasks, Remarks remarks) {
        SettingsText file = new SettingsText();
        file.comment("", "Imported from the DM task " + task.name() + ".");
        if (!remarks.decisions().isEmpty()) {
            file.text.append('\n');
            file.comment(
                    "",
                    "NOT READY. Each of these could change which rows arrive. Tidewire refuses this file while the key is in it.");
            file.text.append(DECISIONS_KEY).append(":\n");
            remarks.decisions().forEach(decision -> file.comment("  ", "- " + decision));
        }
        file.text.append('\n');
        file.login("", "target", task.target(), "target.password");
        file.text.append("tasks:\n");
        tasks.forEach(file::task);
        if (!remarks.notes().isEmpty()) {
            file.text.append('\n');
            file.comment("", "Keys that are left out, and differences from DM:");
            remarks.notes().forEach((reason, places) -> {
                file.comment("", "- " + reason);
                places.forEach(place -> file.comment("", "    " + place));
            });
        }
        return file.text.toString();
    }

    static String quoted(String value) {
        DumpSettings settings = DumpSettings.builder()
                .setDefaultScalarStyle(ScalarStyle.DOUBLE_QUOTED)
                .setSplitLines(false)
                .build();
        return new Dump(settings).dumpToString(value).strip();
    }

    private void task(TaskSettings task) {
        String indent = "    ";
        text.append("  ").append(quoted(task.name())).append(":\n");
        login(
                indent,
                "source",
                task.source(),
                "source-" + task.sourceId().replaceAll("[^\\p{L}\\p{N}_.-]", "_") + ".password");
        list(
                "include",
                task.lists().includes().equals(List.of(Globs.ALL))
                        ? List.of()
                        : task.lists().includes());
        list("exclude", task.lists().excludes());
        list("rename", task.routes().renames());
        list("merge", task.routes().merges());
        list("ignore", task.ignores());
        task.takeover().ifPresent(takeover -> {
            value(indent, "start-at", takeover.startAt());
            value(indent, "replay-until", takeover.replayUntil());
        });
    }

    private void login(String indent, String role, Login login, String passwordFile) {
        value(indent, role, login.urlWithoutPassword());
        if (login.hasPassword()) {
            comment(
                    indent,
                    "Write the " + (login.isPasswordHidden() ? "plain password, not what DM's file has," : "password")
                            + " into this file, beside these settings.");
            value(indent, role + "-password-file", passwordFile);
        }
        Tls tls = login.url().tls();
        if (!tls.equals(Tls.PREFERRED)) {
            value(
                    indent,
                    role + "-tls",
                    tls.mode().name().toLowerCase(Locale.ROOT).replace('_', '-'));
        }
        if (tls.authorities() != null) {
            value(indent, role + "-ca", tls.authorities().toString());
        }
    }

    private void value(String indent, String key, String value) {
        text.append(indent).append(key).append(": ").append(quoted(value)).append('\n');
    }

    private void list(String key, List<?> items) {
        if (!items.isEmpty()) {
            text.append("    ").append(key).append(":\n");
            items.forEach(item ->
                    text.append("      - ").append(quoted(item.toString())).append('\n'));
        }
    }

    private void comment(String indent, String comment) {
        text.append(indent).append("# ").append(oneLine(comment)).append('\n');
    }

    /** Blanks out line breaks, and the characters that YAML does not allow. */
    static String oneLine(String text) {
        return text.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", " ");
    }
}
