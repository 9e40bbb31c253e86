package io.tidewire.replicator;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noMethods;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.support.Clock;
import org.junit.jupiter.api.Test;

/** The layers that docs/architecture.md shows. */
class ArchitectureTest {
    private static final String ROOT = "io.tidewire.replicator";
    private static final String FLAVORS = ROOT + ".mysql.flavor..";
    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("Test") && !location.contains("ManualClock"))
            .importPackages(ROOT);

    @Test
    void aLayerUsesOnlyThoseBelowIt() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("plumbing")
                .definedBy(ROOT + ".stop..", ROOT + ".support..")
                .layer("model")
                .definedBy(ROOT + ".model..")
                .layer("engine")
                .definedBy(ROOT + ".engine..")
                .layer("flavor")
                .definedBy(FLAVORS)
                .layer("client")
                .definedBy(ROOT + ".mysql.client..", ROOT + ".mysql.compare..")
                .layer("source")
                .definedBy(ROOT + ".mysql.source..")
                .layer("sink")
                .definedBy(ROOT + ".mysql.sink..")
                .layer("kafka")
                .definedBy(ROOT + ".kafka..")
                .layer("migration")
                .definedBy(ROOT + ".migration..")
                .layer("wiring")
                .definedBy(ROOT)
                .whereLayer("plumbing")
                .mayNotAccessAnyLayer()
                .whereLayer("model")
                .mayOnlyAccessLayers("plumbing")
                .whereLayer("engine")
                .mayOnlyAccessLayers("plumbing", "model")
                .whereLayer("kafka")
                .mayOnlyAccessLayers("plumbing", "model")
                .whereLayer("flavor")
                .mayOnlyAccessLayers("plumbing", "model")
                .whereLayer("client")
                .mayOnlyAccessLayers("plumbing", "model", "flavor")
                .whereLayer("source")
                .mayOnlyAccessLayers("plumbing", "model", "flavor", "client")
                .whereLayer("sink")
                .mayOnlyAccessLayers("plumbing", "model", "flavor", "client")
                .whereLayer("wiring")
                .mayNotBeAccessedByAnyLayer()
                .check(MAIN);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void onlyTheClientUsesJdbc() {
        noClasses()
                .that()
                .resideOutsideOfPackage(ROOT + ".mysql.client..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.sql..", "javax.sql..", "com.mysql..")
                .check(MAIN);
    }

    @Test
    void onlyTheKafkaSinkUsesKafkasClasses() {
        noClasses()
                .that()
                .resideOutsideOfPackages(ROOT + ".kafka.client..", ROOT + ".kafka.state..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.kafka..")
                .check(MAIN);
    }

    @Test
    void theModelOpensNoFileAndNoSocket() {
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".model..")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.nio\\.file\\.Files|java\\.nio\\.channels\\..*|java\\.io\\.File.*|java\\.net\\.\\w*Socket|javax\\.net\\..*")
                .check(MAIN);
    }

    /** A kind could be told by its class, by the flavor's name or identity, or by comparing two flavors as objects. */
    @Test
    void onlyTheFlavorsTellKindsOfServerApart() {
        classes()
                .that()
                .areAssignableTo(Flavor.class)
                .and()
                .doNotBelongToAnyOf(Flavor.class)
                .should()
                .bePackagePrivate()
                .andShould()
                .resideInAPackage(FLAVORS)
                .check(MAIN);
        noClasses()
                .that()
                .resideOutsideOfPackage(FLAVORS)
                .should()
                .callMethodWhere(describe(
                        "asks a flavor for its name or class",
                        (JavaMethodCall call) -> call.getTargetOwner().isEquivalentTo(Flavor.class)
                                && call.getName().matches("toString|getClass|equals")))
                .check(MAIN);
        noMethods().should().haveNameMatching("(?i)is(Tidb|Mariadb|Mysql)").check(MAIN);
    }

    @Test
    void onlyTheClockTellsTheTime() {
        noClasses()
                .that()
                .doNotImplement(Clock.class)
                .should()
                .callMethodWhere(
                        describe(
                                "reads the time or sleeps",
                                (JavaMethodCall call) -> (call.getTargetOwner().getName() + "." + call.getName())
                                        .matches(
                                                "java\\.lang\\.System\\.(nanoTime|currentTimeMillis)|java\\.time\\.\\w+\\.now|java\\.(lang\\.Thread|util\\.concurrent\\.TimeUnit)\\.sleep")))
                .check(MAIN);
    }
}
