package io.tidewire.cli.dm;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Turns DM's pattern for a database's or a table's name into globs that together match exactly the same names. */
final class NamePattern {
    private static final int MAX_GLOBS = 200;
    private static final int MAX_LENGTH = 200;
    private static final int MAX_STARS = 3;

    /** One step of a regular expression: a dot with its repeat, a class, an escaped sign, or a plain character. */
    private static final Pattern REGEX_STEP =
            Pattern.compile("\\.[*+]?|\\[[\\w-]+]|\\\\d|\\\\[-_$]|[^\\\\.*+?()\\[\\]{}|^$]");

    private static final Pattern WILDCARD_STEP = Pattern.compile("\\[[^]]*]|.", Pattern.DOTALL);

    private NamePattern() {}

    /** For lists and routes, where ~ starts a regular expression. Empty if no globs are equal to the pattern. */
    static Optional<List<String>> toGlobs(String pattern) {
        if (pattern.length() > MAX_LENGTH) {
            return Optional.empty();
        }
        return pattern.startsWith("~") ? ofRegex(pattern.substring(1)) : ofWildcards(pattern);
    }

    /** Whether the text can stand in a pattern or a rule of the settings, and means nothing but itself there. */
    static boolean isPlainName(String name) {
        return name.matches("[^.=*?\\p{Cc}]+") && name.equals(name.strip());
    }

    private static Optional<List<String>> ofWildcards(String pattern) {
        return combine(WILDCARD_STEP
                .matcher(pattern)
                .results()
                .map(step -> step.group().length() > 1 && step.group().startsWith("[")
                        ? members(step.group())
                        : List.of(step.group()))
                .toList());
    }

    /** DM searches for the expression within the name, so an end without an anchor matches anything. */
    private static Optional<List<String>> ofRegex(String regex) {
        List<List<String>> steps = new ArrayList<>();
        int at = regex.startsWith("^") ? 1 : 0;
        steps.add(List.of(at == 1 ? "" : "*"));
        Matcher step = REGEX_STEP.matcher(regex);
        while (step.region(at, regex.length()).lookingAt()) {
            String text = step.group();
            steps.add(
                    switch (text) {
                        case "." -> List.of("?");
                        case ".*" -> List.of("*");
                        case ".+" -> List.of("?*");
                        case "\\d" -> members("[0-9]");
                        default -> text.startsWith("[") ? members(text) : List.of(text.replace("\\", ""));
                    });
            at = step.end();
        }
        String rest = regex.substring(at);
        steps.add(rest.isEmpty() ? List.of("*") : rest.equals("$") ? List.of("") : List.of());
        return combine(steps);
    }

    /** The characters of a class such as [0-3a], and none if the class is negated or holds signs. */
    private static List<String> members(String characterClass) {
        if (!characterClass.matches("\\[(\\w(-\\w)?)+]")) {
            return List.of();
        }
        List<String> members = Pattern.compile("(\\w)(?:-(\\w))?")
                .matcher(characterClass)
                .results()
                .flatMap(range -> IntStream.rangeClosed(
                                range.group().charAt(0),
                                range.group().charAt(range.group().length() - 1))
                        .mapToObj(Character::toString))
                .distinct()
                .toList();
        return members.stream().allMatch(member -> member.matches("\\w")) ? members : List.of();
    }

    /** Each step lists its alternatives. A step with none could not be translated. */
    private static Optional<List<String>> combine(List<List<String>> steps) {
        List<String> globs = List.of("");
        for (List<String> step : steps) {
            if (step.isEmpty() || globs.size() * step.size() > MAX_GLOBS) {
                return Optional.empty();
            }
            globs = globs.stream()
                    .flatMap(start -> step.stream().map(next -> (start + next).replaceAll("\\*+", "*")))
                    .toList();
        }
        return Optional.of(globs)
                .filter(all -> all.stream()
                        .allMatch(glob -> isPlainName(glob.replaceAll("[*?]", "x"))
                                && glob.chars().filter(c -> c == '*').count() <= MAX_STARS));
    }
}
