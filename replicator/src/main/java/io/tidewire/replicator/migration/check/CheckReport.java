package io.tidewire.replicator.migration.check;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.migration.findings.FindingText;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a check has found, without duplicates. */
public final class CheckReport {

    private final Set<Finding> found = new LinkedHashSet<>();
    private final Map<String, StopCode> problems = new LinkedHashMap<>();

    private final Routes routes;

    CheckReport(Routes routes) {
        this.routes = routes;
    }

    void addAll(List<Finding> findings) {
        found.addAll(findings);
    }

    void warn(String sentence) {
        found.add(FindingText.warning(sentence));
    }

    void addProblem(StopCode code, String text) {
        found.add(new Finding(code.toString(), Finding.Level.PROBLEM, "", text, "", false));
        problems.put(text, code);
    }

    /** Stops if there is any problem. */
    public void requireNoProblem() {
        if (problems.size() == 1) {
            Map.Entry<String, StopCode> only = problems.entrySet().iterator().next();
            throw new StopException(only.getValue(), only.getKey());
        }
        if (!problems.isEmpty()) {
            throw new StopException(
                    StopCode.SEVERAL_PROBLEMS,
                    problems.entrySet().stream()
                            .map(problem -> "\n- " + problem.getKey() + " [" + problem.getValue() + "]")
                            .collect(joining("", problems.size() + " problems stop the task.", "")));
        }
    }

    /** Runs one check, records the stop that it throws as a problem, and returns whether it passed. */
    boolean passes(Runnable check) {
        try {
            check.run();
            return true;
        } catch (StopException e) {
            addProblem(
                    e.stopCode(),
                    e instanceof TableStop table
                            ? "The task would stop at "
                                    + table.bySourceName(routes).withRemedy()
                            : e.getMessage());
            return false;
        }
    }

    public List<Finding> all() {
        return List.copyOf(found);
    }

    public List<String> warnings() {
        return found.stream()
                .filter(finding -> finding.level() == Finding.Level.WARNING)
                .map(Finding::detail)
                .toList();
    }
}
