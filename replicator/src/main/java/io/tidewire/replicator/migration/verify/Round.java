package io.tidewire.replicator.migration.verify;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.CopyProgress;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Estimates;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.compare.Counterpart;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import io.tidewire.replicator.mysql.sink.merge.Member;
import io.tidewire.replicator.mysql.sink.merge.MergedView;
import io.tidewire.replicator.mysql.sink.merge.layout.Form;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.support.Backoff;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Futures;
import io.tidewire.replicator.support.Stopwatch;
import io.tidewire.replicator.support.WorkerPool;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One pass of comparison over some tables and views, in turns of a few seconds. Each turn has snapshots of its own, so that the
 * source never keeps an old one.
 */
final class Round {
    private static final Logger LOG = LoggerFactory.getLogger(Round.class);

    private static final Duration REPORT_EVERY = Duration.ofSeconds(10);
    private static final int MOST_OPEN_TABLES = 100;

    /** With the pauses between them, this many failures in a row last about a minute. */
    private static final int MOST_FAILURES = 12;

    private static final int MOST_FAILED_ALIGNMENTS = 3;

    /**
     * What a round is for.
     *
     * @param live whether a task is running, so that an error that its DDL could cause becomes a verdict and is not thrown
     * @param repairs whether the ranges that differ are narrowed down
     */
    record Purpose(
            boolean readsRows,
            boolean live,
            boolean repairs,
            Map<TableName, TableMapping> mappings,
            CopyProgress progress) {}

    /** One table or view. Its rows are compared until it has a verdict. */
    private static final class Entrant {
        final TableName name;

        List<String> findings = List.of();
        Optional<Verdict> verdict = Optional.empty();
        Optional<TableComparison> rows = Optional.empty();
        int failures;
        volatile boolean progressed;
        volatile @Nullable RuntimeException failure;

        Entrant(TableName name) {
            this.name = name;
        }
    }

    private final Servers servers;
    private final Alignment alignment;
    private final Purpose purpose;
    private final DefinitionComparison definitions;
    private final ExpressionComparison expressions;
    private final Stopwatch sinceReport = Clock.SYSTEM.stopwatch();
    private final Backoff backoff = new Backoff(Duration.ofSeconds(10));
    private int failedAlignments;

    Round(Servers servers, Alignment alignment, Purpose purpose) {
        this.servers = servers;
        this.alignment = alignment;
        this.purpose = purpose;
        definitions =
                new DefinitionComparison(servers.source.server().flavor(), servers.target, servers.router.rules());
        expressions = new ExpressionComparison(servers);
    }

    /** Reports the verdicts in the order of {@code names}. A table that neither server has any more gets no verdict. */
    void run(List<TableName> names, BiConsumer<TableName, Verdict> out) throws InterruptedException {
        servers.forgetDefinitions();
        purpose.progress()
                .start(names.stream()
                        .collect(toMap(
                                name -> name, name -> new CopyProgress.Count(0, servers.estimates.rows(name), false))));
        Deque<Entrant> unreported = new ArrayDeque<>();
        List<Entrant> open = new ArrayList<>();
        try {
            for (Iterator<TableName> rest = names.iterator(); rest.hasNext() || !unreported.isEmpty(); ) {
                while (rest.hasNext() && open.size() < MOST_OPEN_TABLES) {
                    Entrant entrant = new Entrant(rest.next());
                    unreported.add(entrant);
                    open.add(entrant);
                }
                for (Entrant entrant : open) {
                    if (entrant.rows.isEmpty() && !tryToDefine(entrant)) {
                        unreported.remove(entrant);
                        entrant.verdict = Optional.of(Verdict.of(List.of()));
                    }
                }
                turn(open.stream()
                        .filter(entrant -> entrant.verdict.isEmpty() && entrant.rows.isPresent())
                        .toList());
                pauseAfterFailure(open);
                open.forEach(this::review);
                open.removeIf(entrant -> entrant.verdict.isPresent());
                while (!unreported.isEmpty() && unreported.getFirst().verdict.isPresent()) {
                    Entrant first = unreported.removeFirst();
                    purpose.progress()
                            .finish(first.name, first.verdict.orElseThrow().rows());
                    out.accept(first.name, first.verdict.orElseThrow());
                }
            }
        } finally {
            purpose.progress().stop();
        }
    }

    /** Returns what {@link #define} returns, and true if that fails. */
    private boolean tryToDefine(Entrant entrant) throws InterruptedException {
        try {
            return define(entrant);
        } catch (ServerError | RetryException e) {
            entrant.failure = e;
            return true;
        }
    }

    /** Compares the definitions, and gives the entrant either a verdict or rows to compare. Returns false if it does not exist. */
    private boolean define(Entrant entrant) throws InterruptedException {
        Optional<TableName> counted = MergedTables.counted(entrant.name);
        if (counted.isPresent()) {
            entrant.verdict = Optional.of(
                    purpose.readsRows()
                            ? new MergedTables(servers).count(counted.get(), alignment)
                            : Verdict.of(List.of()));
            return true;
        }
        Optional<Entry> entry = servers.onSource(catalog -> catalog.entry(entrant.name));
        if (servers.router.mergedTableOf(entrant.name).isPresent()) {
            return defineShard(entrant, entry, new MergedTables(servers).shard(entrant.name));
        }
        Optional<Entry> onTarget = new Catalog(servers.target).entry(servers.router.onTarget(entrant.name));
        if (entry.isPresent() && onTarget.isPresent()) {
            define(entrant, entry.get(), onTarget.get());
        } else {
            entrant.verdict =
                    Optional.of(onTarget.isEmpty() ? Verdict.missing() : Verdict.of(List.of("only on the target")));
        }
        return entry.isPresent() || onTarget.isPresent();
    }

    /** A shard's definition is compared with the form that it has on record, which the merged table has to hold. */
    private boolean defineShard(Entrant entrant, Optional<Entry> entry, Optional<Member> shard) {
        if (entry.isEmpty() || shard.isEmpty()) {
            entrant.verdict =
                    Optional.of(shard.isEmpty() ? Verdict.missing() : Verdict.of(List.of("only on the target")));
            return entry.isPresent() || shard.isPresent();
        }
        MergedView view;
        try {
            view = MergedView.read(servers.target, shard.get())
                    .orElseThrow(() -> new RetryException(shard.get().merged() + " is being changed."));
        } catch (TableStop e) {
            entrant.verdict = Optional.of(Verdict.of(List.of(e.getMessage())));
            return true;
        }
        Table source = servers.define(entry.get());
        Table bare = new Table(
                source.entry(), source.columns(), source.indexes(), Form.bare(source.definition(), source.name()));
        entrant.findings = new ArrayList<>(
                definitions.differences(bare, view.form().table(), view.form().mapping()));
        addRows(entrant, view.asHeld(source), view.counterpart(shard.get(), servers.router));
        return true;
    }

    private void define(Entrant entrant, Entry entry, Entry targetEntry) {
        Flavor target = servers.target.flavor();
        TableMapping mapping =
                purpose.mappings().getOrDefault(servers.router.onTarget(entry.name()), TableMapping.NONE);
        if (entry.kind() != targetEntry.kind()) {
            entrant.verdict = Optional.of(Verdict.of(
                    List.of("a " + entry.kind() + " on the source and a " + targetEntry.kind() + " on the target")));
            return;
        }
        if (entry.kind() == Entry.Kind.VIEW) {
            entrant.verdict = Optional.of(expressions
                    .viewDifference(entry, targetEntry, mapping)
                    .map(Verdict::toCopyAgain)
                    .orElse(Verdict.of(List.of())));
            return;
        }
        if (entry.kind() == Entry.Kind.SEQUENCE && !target.has(Feature.SEQUENCE_TABLES)) {
            entrant.verdict = Optional.of(Verdict.of(List.of()));
            return;
        }
        Table original = servers.define(entry);
        Table onTarget = new Catalog(servers.target).whileUnchanged(targetEntry, table -> table);

        entrant.findings =
                new ArrayList<>(definitions.differences(servers.source.parser().routed(original), onTarget, mapping));
        if (entrant.findings.isEmpty() && entry.kind() == Entry.Kind.TABLE) {
            entrant.findings.addAll(expressions.differences(original, onTarget, mapping));
        }
        addRows(entrant, original, new Counterpart(onTarget, onTarget.name()));
    }

    private void addRows(Entrant entrant, Table original, Counterpart onTarget) {
        if (!purpose.readsRows()) {
            entrant.verdict = Optional.of(Verdict.of(entrant.findings));
        } else if (original.columnNames().equals(onTarget.table().columnNames())) {
            entrant.rows = Optional.of(new TableComparison(
                            servers.source,
                            original,
                            servers.target.flavor(),
                            onTarget,
                            purpose.repairs(),
                            rows -> purpose.progress().add(entrant.name, rows)))
                    .filter(TableComparison::isPossible);
            if (entrant.rows.isEmpty()) {
                entrant.verdict = Optional.of(Verdict.disturbed(
                        "without --origin-column, its rows are found only by a key that can be read in order"));
            }
        } else {
            entrant.findings.add("rows are not compared, as the columns differ");
            entrant.verdict = Optional.of(Verdict.of(entrant.findings));
        }
    }

    private void turn(List<Entrant> entrants) throws InterruptedException {
        if (entrants.isEmpty()) {
            return;
        }
        boolean slow = servers.load.excess().isPresent();
        boolean many = Estimates.areMany(entrants.stream()
                .filter(entrant -> entrant.rows.orElseThrow().hasNewRows())
                .mapToLong(entrant -> servers.estimates.rows(entrant.name))
                .sum());
        List<SessionPair> pairs = servers.pairs.subList(0, many && !slow ? servers.pairs.size() : 1);
        try {
            Optional<Alignment.Started> started = align(pairs, entrants);
            if (started.isPresent()) {
                compare(
                        started.get(),
                        entrants,
                        slow ? SourceLimits.SLOW_TURN : servers.limits.pace().turn());
            }
        } finally {
            pairs.forEach(SessionPair::endSnapshots);
        }
        Clock.SYSTEM.sleep(slow ? SourceLimits.REST : Duration.ZERO);
    }

    private Optional<Alignment.Started> align(List<SessionPair> pairs, List<Entrant> entrants)
            throws InterruptedException {
        try {
            Alignment.Started started = alignment.start(
                    pairs,
                    entrants.stream()
                            .map(entrant -> entrant.rows.orElseThrow().table())
                            .toList());
            failedAlignments = 0;
            return Optional.of(started);
        } catch (RetryException | ServerError e) {
            if (!purpose.live()) {
                throw e;
            }
            if (e instanceof ServerError || ++failedAlignments >= MOST_FAILED_ALIGNMENTS) {
                entrants.forEach(entrant -> entrant.verdict =
                        Optional.of(Verdict.disturbed("the task may have changes yet to apply. " + e.getMessage())));
            }
            return Optional.empty();
        }
    }

    private void compare(Alignment.Started started, List<Entrant> entrants, Duration length)
            throws InterruptedException {
        Stopwatch spent = Clock.SYSTEM.stopwatch();
        WorkerPool<SessionPair> pool = new WorkerPool<>("verifier", started.pairs());
        Function<SessionPair, Boolean> work = pair -> work(pair, started, entrants, () -> spent.hasRun(length));
        CompletableFuture<?> outcome = Futures.allOrFirstFailure(
                pool.startApart(Collections.nCopies(started.pairs().size(), work)));
        try {
            do {
                if (sinceReport.lap(REPORT_EVERY)) {
                    purpose.progress().sum().ifPresent(sum -> LOG.info("Comparing: {}", sum));
                }
            } while (!Futures.await(outcome, Duration.ofSeconds(1)));
            Futures.result(outcome);
        } finally {
            if (!outcome.isDone() || outcome.isCompletedExceptionally()) {
                started.pairs().forEach(SessionPair::abandon);
            }
            pool.stop();
        }
    }

    /** A worker that fails has lost its snapshots, and leaves the rest of the turn to the others. */
    private static boolean work(
            SessionPair pair, Alignment.Started started, List<Entrant> entrants, BooleanSupplier isOver) {
        boolean hasCompared = false;
        for (Entrant entrant : entrants.stream()
                .sorted(Comparator.comparingInt(one -> one.failures))
                .toList()) {
            TableComparison rows = entrant.rows.orElseThrow();
            Optional<Set<List<String>>> recent = started.recentKeys().apply(rows.table());
            try {
                while (recent.isPresent()
                        && entrant.failure == null
                        && !(hasCompared && isOver.getAsBoolean())
                        && rows.compareNext(pair, recent.get())) {
                    hasCompared = true;
                    entrant.progressed = true;
                }
            } catch (ServerError | RetryException e) {
                entrant.failure = e;
                pair.closeTarget();
                return false;
            }
        }
        pair.endSnapshots();
        return true;
    }

    private void pauseAfterFailure(List<Entrant> entrants) throws InterruptedException {
        if (entrants.stream().anyMatch(entrant -> entrant.progressed)) {
            backoff.reset();
        }
        for (Entrant entrant : entrants) {
            if (entrant.failure instanceof RetryException failure) {
                Duration delay = backoff.next();
                LOG.warn("{} The comparison goes on in {} ms.", failure.getMessage(), delay.toMillis());
                Clock.SYSTEM.sleep(delay);
                return;
            }
        }
    }

    /** Gives an entrant its verdict if it is done, or if its failure is not worth another try. */
    private void review(Entrant entrant) {
        RuntimeException failure = entrant.failure;
        entrant.failures = (entrant.progressed ? 0 : entrant.failures) + (failure == null ? 0 : 1);
        entrant.failure = null;
        entrant.progressed = false;
        if (failure != null && (failure instanceof ServerError || entrant.failures >= MOST_FAILURES)) {
            if (!purpose.live() || (failure instanceof ServerError error && error.denied())) {
                throw failure;
            }
            entrant.verdict = Optional.of(Verdict.disturbed(String.valueOf(failure.getMessage())));
        }
        if (entrant.verdict.isEmpty()
                && entrant.rows.filter(TableComparison::endTurn).isPresent()) {
            entrant.verdict = Optional.of(entrant.rows.get().verdict(entrant.findings));
        }
    }
}
