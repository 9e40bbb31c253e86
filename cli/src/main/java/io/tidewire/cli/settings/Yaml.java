package io.tidewire.cli.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;

/** Reads a settings file into YAML nodes with line numbers. No message quotes the file, as it may hold passwords. */
public final class Yaml {
    private static final int MAX_BYTES = 1 << 20;
    private static final int MAX_DEPTH = 20;

    private Yaml() {}

    /** Empty if the file has only comments. */
    @SuppressWarnings("UnusedException") // the parser's message quotes the line
    public static Optional<Node> read(Path file) {
        String text = text(file);
        LoadSettings settings =
                LoadSettings.builder().setMaxAliasesForCollections(1_000).build();
        try {
            int depth = 0;
            for (Event event : new Parse(settings).parseString(text)) {
                depth += event instanceof CollectionStartEvent ? 1 : event instanceof CollectionEndEvent ? -1 : 0;
                if (depth > MAX_DEPTH) {
                    throw new UsageException(file + " is nested more than " + MAX_DEPTH + " deep.");
                }
            }
            return new Compose(settings).composeString(text);
        } catch (MarkedYamlEngineException e) {
            int line = e.getProblemMark().map(Mark::getLine).orElse(0);
            throw new UsageException(file + ", line " + (line + 1) + ": this is not YAML. "
                    + hint(text.lines().skip(line).findFirst().orElse("")));
        } catch (YamlEngineException e) {
            throw new UsageException(file + " is not YAML: it has a control character, or too many aliases.");
        }
    }

    private static String hint(String line) {
        if (line.matches(" *\t.*")) {
            return "Indent with blanks, not tabs.";
        }
        if (line.strip().equals("---")) {
            return "A settings file is one document.";
        }
        return line.matches(".*[-:\\[,] *[*@`%].*")
                ? "Put quotes around a value that starts with * or another sign."
                : "Each line is key: value, indented like its neighbours, and other text starts with #.";
    }

    private static String text(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new UsageException(file + " is larger than 1 MB, which is the limit for a settings file.");
            }
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString().replaceFirst("^\uFEFF", "");
        } catch (CharacterCodingException e) {
            throw new UsageException(file + " is not in UTF-8. Save it so.", e);
        } catch (IOException e) {
            throw new UsageException(
                    "Cannot read the settings file " + file + " ("
                            + e.getClass().getSimpleName() + ").",
                    e);
        }
    }
}
