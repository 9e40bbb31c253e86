package io.tidewire.e2e.support;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.condition.EnabledIf;

/** Keeps a test out of a plain mvn verify. It runs with -Dlong, as in .ci/run, and when -Dtest names it. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@EnabledIf(value = "io.tidewire.e2e.support.LongRun$Flag#isSet", disabledReason = "It is a long run. Add -Dlong.")
public @interface LongRun {
    /** The condition. */
    final class Flag {
        private Flag() {}

        public static boolean isSet() {
            return Boolean.getBoolean("long") || System.getProperty("test") != null;
        }
    }
}
