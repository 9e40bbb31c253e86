package io.tidewire.replicator.migration.verify;

import io.tidewire.replicator.model.task.RecopyRequest;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * The result of comparing a table once.
 *
 * @param fingerprint a hash of the source's rows if the table is not transactional, and so has no snapshot; otherwise 0
 * @param disturbed whether the finding is an error that prevented the comparison
 * @param rowsAgree whether the rows were compared and are equal, even if the definitions differ
 * @param repair what would have to be copied again for the rows to agree. Empty if that is not what differs.
 */
record Verdict(
        List<String> findings,
        long rows,
        long fingerprint,
        boolean disturbed,
        boolean rowsAgree,
        Optional<RecopyRequest> repair) {
    static final String REPAIR_REASON = "verify --repair has found a difference";

    static Verdict of(List<String> findings) {
        return new Verdict(findings, 0, 0, false, findings.isEmpty(), Optional.empty());
    }

    static Verdict missing() {
        return toCopyAgain("missing on the target");
    }

    static Verdict toCopyAgain(String finding) {
        return new Verdict(List.of(finding), 0, 0, false, false, Optional.of(new RecopyRequest(REPAIR_REASON)));
    }

    static Verdict disturbed(String cause) {
        return new Verdict(List.of(cause), 0, 0, true, false, Optional.empty());
    }

    /** A difference has to show twice: a DDL in flight can spoil one comparison, but is applied before the next. */
    boolean confirms(Verdict earlier) {
        return !disturbed && fingerprint == earlier.fingerprint && !Collections.disjoint(findings, earlier.findings);
    }
}
