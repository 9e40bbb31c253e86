package io.tidewire.agent.weave;

import io.tidewire.agent.driver.DriverLine;
import io.tidewire.agent.driver.DriverLines;
import io.tidewire.agent.driver.Point;
import io.tidewire.agent.link.Hooks;
import io.tidewire.agent.support.Report;
import io.tidewire.agent.support.Versions;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hooks the classes of JDBC drivers as they load, and reports a driver that is not as expected. */
public final class DriverWeaver implements ClassFileTransformer {
    /** Whether this class, named with slashes, is the first of a driver to load. */
    public static boolean isDriver(String name) {
        return isOfDriver(name) && DriverLines.ALL.stream().anyMatch(driver -> driver.entry.equals(name));
    }

    private static boolean isOfDriver(String name) {
        return name.startsWith("com/mysql/") || name.startsWith("org/mariadb/");
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            ProtectionDomain domain,
            byte[] bytes) {
        try {
            return name != null && isOfDriver(name) ? weave(loader, name, bytes) : null;
        } catch (RuntimeException | LinkageError e) {
            Report.fault(String.valueOf(name), e);
            return null;
        }
    }

    private static byte @Nullable [] weave(@Nullable ClassLoader loader, String name, byte[] bytes) {
        DriverLine candidate = null;
        for (DriverLine driver : DriverLines.ALL) {
            if (concerns(driver, name)) {
                if (Versions.classFile(loader, driver.holder) != null) {
                    return weave(driver, loader, name, bytes);
                }
                candidate = driver;
            }
        }
        if (candidate != null) {
            report(candidate, loader, "it is of a line that the agent does not know");
        }
        return null;
    }

    private static boolean concerns(DriverLine driver, String name) {
        for (Point point : driver.points) {
            if (point.owner.equals(name)) {
                return true;
            }
        }
        return driver.entry.equals(name) || driver.holder.equals(name);
    }

    private static byte @Nullable [] weave(DriverLine driver, @Nullable ClassLoader loader, String name, byte[] bytes) {
        if (!seesHooks(loader)) {
            report(driver, loader, "its class loader hides the boot class path's io.tidewire.agent");
            return null;
        }
        List<Point> missing = new ArrayList<>();
        for (Point point : driver.points) {
            if (point.owner.equals(name)
                    || (name.equals(driver.entry) && Versions.classFile(loader, point.owner) == null)) {
                missing.add(point);
            }
        }
        byte[] woven = ClassFiles.rewrite(bytes, next -> new Wrapper(next, driver, missing::remove));
        missing.removeIf(point -> point.optional);
        if (!missing.isEmpty()) {
            report(
                    driver,
                    loader,
                    "it has no " + missing.get(0).owner.replace('/', '.') + "." + missing.get(0).methods);
        }
        return woven;
    }

    private static boolean seesHooks(@Nullable ClassLoader loader) {
        try {
            return Class.forName(Hooks.class.getName(), false, loader) == Hooks.class;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    private static void report(DriverLine driver, @Nullable ClassLoader loader, String problem) {
        String which = driver.name + " " + Versions.of(loader, driver.entry);
        Report.once(
                which,
                which + " is not fully covered, as " + problem
                        + ". Its DDL may time out, and its sessions' time zones may go unchecked.");
    }
}
