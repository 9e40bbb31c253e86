package io.tidewire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import io.tidewire.cli.settings.LogFormat;
import io.tidewire.replicator.support.Records;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Sends the log to standard error, as lines for people or as JSON. Logback finds it as a service. */
public final class Logs extends ContextAwareBase implements Configurator {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);

    /** The name of the current task. Threads that a task starts inherit it. */
    private static final InheritableThreadLocal<String> TASK = new InheritableThreadLocal<>();

    private static volatile LogFormat format = LogFormat.TEXT;
    private static volatile boolean severalTasks;

    /** A line as JSON. */
    record Entry(String time, String level, @Nullable String task, String message) {}

    static void use(LogFormat chosen) {
        format = chosen;
    }

    /** Labels this thread's log lines with a task. Text lines show the label only if there are several tasks. */
    static void setTask(String task, boolean oneOfSeveral) {
        TASK.set(task);
        severalTasks = oneOfSeveral;
    }

    /** Prints the error that ends a command or a task. */
    static void fatal(String message) {
        System.err.print(
                format == LogFormat.JSON ? line("ERROR", message) : "tidewire: " + taskPrefix() + message + "\n");
    }

    private static String taskPrefix() {
        return severalTasks && TASK.get() != null ? "[" + TASK.get() + "] " : "";
    }

    private static String line(String level, String message) {
        String time = TIME.format(ZonedDateTime.now(ZoneId.systemDefault()));
        return (format == LogFormat.JSON
                        ? Records.print(new Entry(time, level, TASK.get(), message))
                        : time + " " + level + " " + taskPrefix() + message)
                + "\n";
    }

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setCharset(UTF_8);
        encoder.setLayout(new LayoutBase<>() {
            @Override
            public String doLayout(ILoggingEvent event) {
                return line(
                        event.getLevel().toString(),
                        event.getFormattedMessage()
                                + (event.getThrowableProxy() == null
                                        ? ""
                                        : "\n"
                                                + ThrowableProxyUtil.asString(event.getThrowableProxy())
                                                        .strip()));
            }
        });
        ConsoleAppender<ILoggingEvent> appender = new ConsoleAppender<>();
        appender.setContext(context);
        appender.setTarget("System.err");
        appender.setEncoder(encoder);
        appender.start();
        context.getLogger("ROOT").setLevel(Level.INFO);
        context.getLogger("ROOT").addAppender(appender);
        context.getLogger("io.netty").setLevel(Level.WARN);
        context.getLogger("org.apache.kafka")
                .setLevel(Level.OFF); // Its failures reach us, and its log can quote its settings.
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }
}
